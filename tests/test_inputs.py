"""Seed and query files as people save them."""

import json
from pathlib import Path

import openpyxl
import pytest

from smartcrawler.errors import BadInputError
from smartcrawler.options.arguments import SurfaceArguments
from smartcrawler.options.callers import Caller
from smartcrawler.options.inputs import InputReader
from smartcrawler.options.inputs.queries import read_queries
from smartcrawler.options.inputs.seeds import read_seeds
from tests.support.sites import page

ONE, TWO = "https://one.test/find", "https://two.test/?d=owls"


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda name, text: (tmp_path / name).write_text(text) and Path(name)


def seeds_in(name):
    notes = []
    return [seed.address.url for seed in read_seeds(name, notes)], "\n".join(note.text for note in notes)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", f"Owl Trust {ONE}\n{TWO}"),
        ("a.txt", f"1) {ONE}\n2) {TWO}"),
        ("a.txt", f"{ONE} (like owls.org, but older)\n{TWO} - ask at owls.net"),
        ("a.txt", f"url\n{ONE}, {TWO}"),
        ("a.txt", f"Owl Trust\t{ONE}\t12\nOwls.org\t{TWO}\t3"),
        ("a.csv", f"Owl Trust,{ONE},12\nOwls.org,{TWO},3"),
        ("a.csv", f"Site,Catalogue URL\nOwls.org,{ONE}\nOwls.net,{TWO}"),
        ("a.csv", f"logo url,url\nhttps://cdn.test/1.png,{ONE}\nhttps://cdn.test/2.png,{TWO}"),
        ("a.csv", f'Owl links,,\n,,\n#,note,link\n1,"two\nlines",{ONE}\n2,,{TWO}'),
        ("a.csv", f"Terms URL,Website,Notes\nhttps://t.test/,{ONE},\nhttps://u.test/,{TWO},see http://c.org"),
        ("a.csv", f"From https://guide.test/\nName,URL\nA,{ONE}\nB,{TWO}"),
        ("a.csv", f'url,title\n{ONE},"Owls\n{TWO},Terns'),
        ("a.txt", f"{ONE},Owls\n“{TWO}”"),
        ("a.txt", f"1.{ONE} - found at https://guide.test/\n2. Owls.org - [{TWO}]"),
        ("a.json", json.dumps({"Owls": ONE, "Terns": TWO})),
        ("a.json", json.dumps([{"name": "Owls", "urls": [ONE, TWO]}])),
        ("a.md", f"- [Owls]({ONE}) and {TWO}, in [my notes](notes.md)"),
        ("a.json", json.dumps([ONE, TWO])),
        ("a.json", json.dumps({"sites": [{"name": "Owls.org", "url": ONE}, {"url": TWO}]})),
        ("a.jsonl", f'{{"url": "{ONE}"}}\n{{"url": "{TWO}"}}\n'),
        ("Bookmarks", json.dumps({"roots": {"bar": {"children": [{"url": ONE}, {"children": [{"url": TWO}]}]}}})),
        ("a.html", f'<!DOCTYPE NETSCAPE-Bookmark-file-1><DL><DT><A HREF="{ONE}">owls.org</A><DT><A HREF="{TWO}">B</A>'),
        ("a.md", f"# Owls\n\n- [Owls.org]({ONE}) is good\n- <{TWO}>\n"),
        ("a.md", f"| Name | Link |\n| --- | --- |\n| Owls.org | [here]({ONE}) |\n| B | {TWO} |"),
    ],
)
def test_a_seed_file_gives_its_urls_and_no_other_host(saved, name, text):
    urls, notes = seeds_in(saved(name, text))

    assert urls == [ONE, TWO]
    assert "Took 2 seeds" in notes
    assert "skipped" not in notes


def test_spaces_in_a_url_are_kept_and_told(saved):
    urls, notes = seeds_in(
        saved("a.txt", "http://a.test/Owl Index.php\nhttp://b.test/?w=barn owl\nhttp://c.test/x Owls")
    )

    assert urls == ["http://a.test/Owl%20Index.php", "http://b.test/?w=barn%20owl", "http://c.test/x"]
    assert "line 2, is read as one URL" in notes


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("a.csv", f"name,url\nA,unknown\nB,{ONE}", 2),
        ("a.csv", f"name,url\n\nB,{ONE}\nA,", 4),
        ("a.txt", f"ttps://two.test/\n{ONE}", 1),
        ("a.txt", f"two,test\n{ONE}", 1),
        ("a.html", f'<a href="{ONE}">A</a>\n<a href="javascript:share()">B</a>', 2),
    ],
)
def test_a_skipped_entry_is_named_by_its_line(saved, name, text, line):
    urls, notes = seeds_in(saved(name, text))

    assert urls == [ONE]
    assert f"{name}, line {line}, is skipped" in notes


def test_a_workbook_gives_its_column_of_urls_and_its_hyperlinks(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Owl sites"], [], ["Name", "Website", "Query"], ["A", ONE, "barn owl"], ["B", "here", 1923]):
        book.active.append(row)
    book.active["B5"].hyperlink = TWO
    book.save(tmp_path / "a.xlsx")

    urls, notes = seeds_in(tmp_path / "a.xlsx")

    assert urls == [ONE, TWO]
    assert "column 'Website'" in notes
    assert read_queries(tmp_path / "a.xlsx") == ["barn owl", "1923"]


@pytest.mark.parametrize("name", ["list.json", "list.html", "seeds.md", "list.xlsx", "data/seeds.txt"])
def test_a_missing_file_is_no_host(name):
    with pytest.raises(ValueError, match="no such file"):
        InputReader(Caller.COMMAND_LINE).seeds(name)


def test_a_host_in_moldova_is_no_file():
    assert [seed.address.site for seed in InputReader(Caller.COMMAND_LINE).seeds("muzeu.md")] == ["muzeu.md"]


@pytest.mark.parametrize(
    ("name", "text", "queries", "told"),
    [
        ("a.csv", "name,query\nx,barn owl\ny,tern", ["barn owl", "tern"], "from column 'query'"),
        ("a.csv", "Survey,,\n,,\nid,term,note\n1,barn owl,a\n2,tern,b", ["barn owl", "tern"], "from column 'term'"),
        ("a.csv", "name\nReed, Ann\nMoss, Tom", ["Reed, Ann", "Moss, Tom"], "Took 2 queries"),
        ("a.csv", "Reed, Ann\nMoss, Tom", ["Reed, Ann", "Moss, Tom"], "line 1, 'Reed, Ann', as a query"),
        ("a.csv", "Ring,Taxon\nAB1,barn owl\nAB2,tern", ["barn owl", "tern"], "line 1 as its header. To change"),
        ("a.csv", "barn owl,\ntern,ask Ann first", ["barn owl", "tern"], "from column 1"),
        ("a.csv", "Catch-22,Heller\nEmma,Austen", ["Catch-22", "Emma"], "from column 1"),
        ("a.txt", "owl\ntern\n\nsearch\nwren", ["owl", "tern", "search", "wren"], "Took 4 queries"),
        ("a.csv", "1,barn owl\n2,tern", ["barn owl", "tern"], "from column 2"),
        ("a.txt", 'owl, barn\n"little tern"\nname', ["owl, barn", '"little tern"', "name"], "Took 3 queries"),
        ("a.md", "# Wanted\n1. barn owl\n2. tern", ["barn owl", "tern"], "Took 2 queries"),
        ("a.json", '["barn owl", "tern"]', ["barn owl", "tern"], "Took 2 queries"),
    ],
)
def test_a_query_file_gives_its_queries_and_says_how_it_was_read(saved, name, text, queries, told):
    notes = []

    assert read_queries(saved(name, text), notes) == queries
    assert told in notes[-1].text


def test_a_crawl_tells_how_its_files_were_read(project, serve):
    site = serve({"/": page()})
    (project.folder / "seeds.csv").write_text(f"name,url\nA,{site.url}\nB,n/a\n")

    crawl = project.crawl("in_site", seeds=project.folder / "seeds.csv")

    assert "Took 1 seed from column 'url'" in crawl.err
    assert "seeds.csv, line 3, is skipped" in crawl.err


@pytest.mark.parametrize(
    ("caller", "given", "queries"),
    [
        (Caller.COMMAND_LINE, "secrets", ("swordfish",)),
        (Caller.PYTHON, Path("secrets"), ("swordfish",)),
        (Caller.PYTHON, [Path("secrets"), "owl, barn", " "], ("swordfish", "owl, barn")),
        (Caller.PYTHON, "secrets", ("secrets",)),
        (Caller.PYTHON, ["secrets"], ("secrets",)),
        (Caller.CLIENT, "secrets", ("secrets",)),
    ],
)
def test_whether_text_names_a_file_depends_on_the_caller(saved, caller, given, queries):
    saved("secrets", "swordfish")

    assert SurfaceArguments.read({"keyword": "bird", "queries": given}, caller).queries == queries


@pytest.mark.parametrize(
    ("caller", "given", "told"),
    [
        (Caller.PYTHON, {"seeds": "seeds.txt"}, "only a pathlib.Path names a file"),
        (Caller.PYTHON, {"seeds": [ONE, float("nan")]}, "nan is not"),
        (Caller.CLIENT, {"sites": ["./seeds.txt"]}, "no file is read"),
        (Caller.CLIENT, {"queries": [Path("seeds.txt")]}, "no file is read"),
    ],
)
def test_a_file_that_is_not_read_is_refused_with_the_rule(saved, caller, given, told):
    saved("seeds.txt", ONE)

    with pytest.raises(BadInputError, match=told):
        SurfaceArguments.read({"keyword": "bird"} | given, caller)
