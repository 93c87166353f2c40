"""Finding sites and records by what they are about."""

import pytest
from huggingface_hub import snapshot_download
from huggingface_hub.constants import HF_HUB_CACHE

from smartcrawler.crawl.encoder import Encoder
from smartcrawler.errors import SmartCrawlerError
from smartcrawler.topic.interpreter import Interpreter
from smartcrawler.topic.keyword import Keyword
from tests.support import providers
from tests.support.harvesting import QuerySeeds, ScriptedHarvest
from tests.support.sites import SEARCH_FORM, as_json, page
from tests.support.webs import CAKE_TEXT, WATCHING, Catalogue

HOLDINGS = [
    "Garden birds: robins, finches and sparrows at the feeder",
    "Birds of prey: the eagle, the hawk and the falcon",
    "The house sparrow, its plumage and its nest",
    "Finches and their beaks",
    "The golden eagle in flight over its eyrie",
    "Eagle Insurance: annual accounts and balance sheet",
    "Baking bread with rye flour",
    "A history of the steam locomotive",
]


@pytest.fixture
def by_default(project, encoder):
    del project.environment["SMARTCRAWLER_EMBEDDING_MODEL"]
    project.environment |= {"HF_HUB_CACHE": HF_HUB_CACHE, "HF_HUB_OFFLINE": "1"}


def engine_over(texts):
    def search(visit):
        words = visit.given["q"].split() if visit.given["pageno"] == "1" else ["?"]
        found = [{"url": url, "content": text} for url, text in texts.items() if all(x in text for x in words)]
        return as_json({"results": found})

    return {"/search": search}


@pytest.mark.usefixtures("by_default")
def test_a_topic_is_found_by_its_own_words_and_a_resumed_crawl_needs_no_model(project, serve):
    texts = [
        "The astronomy archive has all that our telescope has seen of the stars since it was built.",
        "Images and spectra of distant galaxies and quasars, as taken with the space telescope.",
        "A shop for garden hoses, ladders and a telescope handle for cleaning the windows of your house.",
    ]
    sites = [serve({"/": page("Welcome", f"<p>{text}</p>", "/a")}) for text in texts]
    engine = serve(engine_over({site.url: text for site, text in zip(sites, texts, strict=True)}))
    project.configure(providers="searxng", searxng_url=engine.url, allow_private=1)

    first = project.crawl("site_locator", keyword="astronomy")
    project.configure(embedding_model="none")
    resumed = project.crawl("site_locator", keyword="astronomy", resume="true")

    assert [first.site(site)["relevant"] for site in sites] == [True, True, False]
    assert "it uses terms of the topic: telescope, galaxies" in first.site(sites[1])["reasons"][1]
    assert "learned: telescope" in first.out
    assert resumed.rows("site") == first.rows("site")


@pytest.mark.usefixtures("by_default")
def test_a_site_that_says_nothing_is_judged_by_a_registrys_description(project, serve):
    site = serve({"/": page("XDB", "<p>Version 3</p>" + SEARCH_FORM)})
    described = {site.url: "counts of bird flocks and nests, made by ornithologists along the coast"}
    project.configure(providers="biotools", biotools_url=serve(providers.biotools(described)).url, allow_private=1)

    found = project.crawl("site_locator").site(site)

    assert found["relevant"] and "a registry's description of it counts with its entry page" in found["reasons"]


def test_without_a_network_a_crawl_goes_on_by_words_unless_its_model_was_named(project, serve, tmp_path):
    del project.environment["SMARTCRAWLER_EMBEDDING_MODEL"]
    project.environment |= {"HF_HOME": str(tmp_path), "HF_ENDPOINT": "http://127.0.0.1:9"}
    site = serve(Catalogue(size=1).pages)

    crawl = project.crawl("site_locator", seeds=site.url)
    project.configure(embedding_model=tmp_path)

    assert crawl.site(site)["relevant"] and "Judging by words alone" in crawl.err and "Retrying" not in crawl.err
    assert "it needs tokenizer.json" in project.crawl("site_locator", seeds=site.url, status=1).err


@pytest.mark.parametrize("lists_all", [True, False])
def test_a_harvest_of_the_topic_gets_the_records_that_never_name_it(encoder, lists_all):
    def results(visit):
        query = visit.given.get("q", "").lower()
        found = [(n, title) for n, title in enumerate(HOLDINGS) if query in title.lower() and (query or lists_all)]
        rows = "".join(f'<li><a href="/record/{n}">{title}</a>' for n, title in found)
        return page("Search", f"<p>{len(found)} results</p><ol>{rows}</ol>" if found else "<p>No results</p>")

    seeds = QuerySeeds("bird", only_topic=True, interpreter=Interpreter(Keyword("bird"), encoder))
    harvest = ScriptedHarvest({"/": page("Library", SEARCH_FORM), "/search": results}, seeds, details="false").run()

    assert sorted(record.title for record in harvest.records.values()) == sorted(HOLDINGS[:5])
    assert any("q=eagle" in url for url in harvest.urls) != lists_all
    assert harvest.outcome[1] == "exhausted"


def test_a_general_catalogue_is_asked_for_the_topic_and_gives_only_that(on_each_database, project, serve):
    def catalogue(title, **options):
        home = page(
            title, f"<p>Millions of books, maps and newspapers for everyone to read.</p><main>{SEARCH_FORM}</main>"
        )
        return serve(Catalogue(**options).pages | {"/": home})

    library, small, bakery = (
        catalogue("National Library of Utopia"),
        catalogue("Public Library", size=1),
        serve({"/": page("Cakes", CAKE_TEXT + SEARCH_FORM)}),
    )
    engine = serve(engine_over(dict.fromkeys((library.url, small.url, bakery.url), "owl")))
    project.configure(providers="searxng", searxng_url=engine.url, allow_private=1)

    located = project.crawl("site_locator", keyword="owl")
    usual, everything = (project.crawl("surface", keyword="owl", details="false", **x) for x in ({}, {"scope": "all"}))

    assert not located.site(library)["relevant"] and "7 matches" in located.out.partition("General catalogues")[2]
    assert [site["site"] for site in project.report("owl")["general_catalogues"]] == [library.name]
    assert (len(usual.rows("record")), len(everything.rows("record"))) == (7, 35)
    assert "7 records on the topic" in usual.out and "/search" not in bakery.paths


def test_an_english_model_reads_only_english_and_a_wrong_folder_is_told(encoder, tmp_path):
    german = "Reiher, Eulen und Rohrsänger brüten in den Schilfgürteln, die von uns jedes Frühjahr gezählt werden. " * 3

    assert (encoder.can_read(WATCHING), encoder.can_read(german), encoder.can_read("The owl")) == (True, False, False)
    with pytest.raises(SmartCrawlerError, match=r"cannot load the embedding model .* it needs tokenizer\.json"):
        Encoder(str(tmp_path))


def test_a_model_is_read_from_a_folder(encoder):
    folder = snapshot_download(encoder.model, allow_patterns="tokenizer.json", local_files_only=True)

    assert Encoder(folder).embed("owl " * 5000).values == encoder.embed("owl " * 5000).values
