"""Fills the grades into a copy of the gradebook's export."""

from __future__ import annotations

from collections import Counter, defaultdict
from pathlib import Path

from gpucourse.classroom import files, sources
from gpucourse.classroom.exports import read_export
from gpucourse.classroom.grades import GRADES, read_grades
from gpucourse.classroom.roster import rows_of
from gpucourse.classroom.tables import as_number, csv_bytes, points, to_cell
from gpucourse.language import CourseError

UPLOAD = "upload.csv"


def fill_gradebook(out: Path, path: Path, column: str | None = None) -> list[str]:
    """Writes `upload.csv` from `grades.csv` and an export. Gives the lines to print."""
    if path.resolve() == (out / UPLOAD).resolve():
        raise CourseError(f"{path} is the file that gets written. Name the export itself.")
    listed = read_grades(out)
    if not listed:
        raise CourseError(f"{out / GRADES} lists no students.")
    export = read_export(path, listed[0].title, column)
    rows = rows_of([entry.student for entry in listed], export)
    claims = Counter(rows.values())
    matches = {student: row for student, row in rows.items() if claims[row] == 1}
    filled = pending = 0
    remarks: dict[str, list[str]] = defaultdict(list)
    for entry in listed:
        if (enrolled := matches.get(entry.student)) is None:
            remarks["Matched no single row of the gradebook"].append(str(entry.student))
            continue
        who, old = enrolled.student, enrolled.row[export.column]
        if export.is_excused(enrolled):
            remarks["Excused, and left so"].append(str(who))
        elif entry.status == "excused" and export.system != "canvas":
            remarks["To be excused by hand, since an upload cannot do it"].append(str(who))
        elif entry.status == "pending":
            pending += 1
        elif entry.total is None and entry.status != "excused":
            remarks["Left as they were"].append(f"{who}: {entry.status}")
        else:
            most = export.out_of or entry.max_total
            new = "EX" if entry.total is None else points(entry.total * most / entry.max_total)
            if export.system == "moodle" and export.out_of and float(new) > most:
                remarks["Cut to the maximum, since Moodle drops more"].append(f"{who}: {new}")
                new = points(most)
            if as_number(old) not in (None, as_number(new)):
                remarks["Had another grade"].append(f"{who}: {points(as_number(old))}, now {new}")
            enrolled.row.cells[export.column] = new
            filled += 1
    matched = set(matches.values())
    for enrolled in export.enrolled:
        if enrolled not in matched:
            remarks[f"In the gradebook, but not in {GRADES}"].append(str(enrolled.student))
        for index in export.typed_by_students:
            enrolled.row.cells[index] = to_cell(enrolled.row.cells[index])
    table = export.table
    files.write(out / UPLOAD, csv_bytes([table.header, *(row.cells for row in table.rows)]))
    if matches:  # Otherwise it is that of another class.
        sources.remember_gradebook(out, path, column)
    heading = files.printable(table.header[export.column])
    grades = f"{filled} grade" + "s" * (filled != 1)
    lines = [f"Upload {out / UPLOAD} to {export.system.title()}: {grades} in {heading!r}."]
    if not export.out_of:
        lines.append(f"The export gives no maximum, so they are out of {listed[0].max_total:g}.")
    elif points(export.out_of) != points(listed[0].max_total):
        lines.append(f"They are scaled from {listed[0].max_total:g} to {export.out_of:g} points.")
    if pending:
        whose = "1 grade that waits" if pending == 1 else f"{pending} grades that wait"
        lines.append(f"It leaves out {whose} for your marks.")
    for remark, people in remarks.items():
        lines += [f"{remark}:", *(f"  {person}" for person in people)]
    return lines
