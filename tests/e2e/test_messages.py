"""Every message has a Chinese translation that takes the same arguments."""

import re

from harness import ROOT, gputrace

LITERALS = re.compile(r'\b(?:tr|say|LATER)\(\s*((?:"(?:[^"\\]|\\.)*"[\s\\]*)+)')
CONVERSION = re.compile(r"%(?:(\d+)\$)?(\d*(?:zu|[sdu]))")


def messages():
    found = {}
    for path in sorted((ROOT / "decoder").rglob("*.[ch]")):
        for literals in LITERALS.findall(path.read_text()):
            found["".join(re.findall(r'"((?:[^"\\]|\\.)*)"', literals)).replace('\\"', '"')] = path
    return found


def arguments(message):
    found = CONVERSION.findall(message.replace("%%", ""))
    return sorted((int(position or index), kind) for index, (position, kind) in enumerate(found, 1))


def test_the_catalogue_matches_the_source():
    paragraphs = (ROOT / "decoder/messages.zh.txt").read_text().rstrip("\n").split("\n\n")[1:]
    catalogue = dict(paragraph.split("\n") for paragraph in paragraphs)
    assert set(catalogue) == set(messages())
    for english, chinese in catalogue.items():
        assert arguments(chinese) == arguments(english), english


def test_a_chinese_report_follows_the_locale_and_keeps_its_columns(tracer):
    run = tracer.case("fill", 10000, 8000)
    report = gputrace("report", run.folder, LC_ALL="zh_CN.UTF-8").stdout
    assert report == run.text("--lang", "zh") != run.text()
    assert report.startswith("显存不足") and "将 KV 缓存" in report
    for line in report.split("\n\n")[1].splitlines():
        assert re.match(r" {7}|[\u4e00-\u9fff]{2} {3}", line), line
