// The chapter that was last in front, for the front page to continue with.

const KEY = `${new URL(".", import.meta.url).pathname}last-chapter`; // One host may have several sites.

export const isChapter = (site, path) => path in site.notebooks && path.startsWith("notebooks/");
export const rememberChapter = (path) => localStorage.setItem(KEY, path);

export function offerToContinue(button, cards) {
  const last = localStorage.getItem(KEY);
  const card = Array.from(cards).find(({ href }) => new URL(href).searchParams.get("path") === last);
  if (!card) return;
  button.href = card.href;
  button.textContent = `Continue with chapter ${card.querySelector("b").textContent}`;
}
