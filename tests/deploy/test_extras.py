"""An installation without any of the extras."""

from tests.support.webs import Catalogue

OF_EXTRAS = ("mcp", "procrastinate", "psycopg", "pyarrow")


def test_a_plain_installation_crawls_and_names_the_extra_that_a_format_needs(project, serve, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(f"import sys; sys.modules.update(dict.fromkeys({OF_EXTRAS}))")
    project.environment["PYTHONPATH"] = str(tmp_path)

    crawl = project.crawl("surface", seeds=serve(Catalogue(size=3).pages).url)

    assert len(crawl.rows("record")) == 3
    assert "pip install" in project.run("export", "bird", "-O", tmp_path / "birds.parquet", status=None).err
