"""A sweep or a run of tests as the JUnit XML that CI servers show."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from xml.etree import ElementTree

# XML cannot hold these, even as character references.
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class JunitCase(NamedTuple):
    name: str
    seconds: float
    status: str = "ok"
    details: str = ""  # its first line is the message
    group: str = ""  # by default the suite's name
    remark: str = ""  # shown with one that did not fail
    properties: Mapping[str, object] = {}


def junit_xml(suite_name: str, entries: Sequence[JunitCase]) -> bytes:
    root = ElementTree.Element("testsuites")
    totals = {
        "name": _text(suite_name),
        "tests": str(len(entries)),
        "failures": str(sum(entry.status != "ok" for entry in entries)),
        "errors": "0",
        "time": f"{sum(entry.seconds for entry in entries):.3f}",
    }
    suite = ElementTree.SubElement(root, "testsuite", totals)
    for entry in entries:
        names = {"classname": _text(entry.group or suite_name), "name": _text(entry.name)}
        case = ElementTree.SubElement(suite, "testcase", names, time=f"{entry.seconds:.3f}")
        if entry.properties:
            listing = ElementTree.SubElement(case, "properties")
            for name, value in entry.properties.items():
                ElementTree.SubElement(listing, "property", name=name, value=str(value))
        if entry.status != "ok":
            details = _text(entry.details)
            failure = ElementTree.SubElement(case, "failure", type=entry.status, message=details.partition("\n")[0])
            failure.text = details
        elif entry.remark:
            ElementTree.SubElement(case, "system-out").text = _text(entry.remark)
    ElementTree.indent(root)
    document: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"


def _text(text: str) -> str:
    return _FORBIDDEN.sub(lambda match: ascii(match[0])[1:-1], text)
