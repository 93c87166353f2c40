"""Templates beside the URLs that Chromium requests on Enter, with scripts off and every request intercepted."""

from playwright.sync_api import Error, sync_playwright

from benchmarks.shared import SHARED
from smartcrawler.browser.program import NO_NETWORK, browser_on_path
from smartcrawler.forms.classifier import FormClassifier
from training.corpus import examples

QUERY = "grey heron"
# Hidden forms are shown, so that their boxes can take the focus.
FOCUS = """([index, name, query]) => {
    const box = [...document.querySelectorAll('input')].find(
        (input) => input.form === document.querySelectorAll('form')[index] && input.name === name && /^(text|search)$/.test(input.type));
    for (let node = box; node; node = node.parentElement) {
        node.style.setProperty('display', 'block', 'important');
        node.style.setProperty('visibility', 'visible', 'important');
    }
    box.form.target = '_self';
    box.form.noValidate = true;
    box.value = query;
    box.focus();
}"""


def submitted(context, example) -> str | None:
    tab, asked = context.new_page(), []

    def intercept(route, request):
        if request.is_navigation_request() and request.frame == tab.main_frame:
            asked.append(request.url)
            if len(asked) == 1:
                return route.fulfill(
                    body=example.html.encode(errors="replace"), content_type="text/html; charset=utf-8"
                )
        return route.abort("aborted")

    tab.route("**", intercept)
    try:
        tab.goto(example.page.address.url, wait_until="domcontentloaded")
        tab.evaluate(FOCUS, [example.index, example.form.query_field, QUERY])
        with tab.expect_request(
            lambda request: request.is_navigation_request() and "heron" in request.url, timeout=3000
        ) as sent:
            tab.keyboard.press("Enter")
        return sent.value.url.partition("#")[0]
    except Error:
        return None
    finally:
        tab.close()


def main() -> None:
    forms = {}
    for example in examples(SHARED / "forms/forms.jsonl.xz"):
        if example.type == "search" and example.form and example.form.method == "GET":
            FormClassifier.bundled().classify(example.form)
            example.form.query_field = example.form.query_field or min(example.query_fields, default=None)
            if example.form.query_field:
                forms.setdefault((example.domain, example.form.template), example)
    with sync_playwright() as playwright:
        context = playwright.chromium.launch(executable_path=browser_on_path(), args=NO_NETWORK).new_context(
            java_script_enabled=False
        )
        pairs = [(example.form.submit(QUERY).url, submitted(context, example)) for example in forms.values()]
    for ours, theirs in pairs:
        if ours != theirs:
            print(f"ours     {ours[:200]}\nChromium {theirs and theirs[:200]}")
    same, sent = sum(ours == theirs for ours, theirs in pairs), sum(theirs is not None for _, theirs in pairs)
    print(
        f"{same} of the {sent} distinct forms that Chromium submits agree ({same / sent:.1%}); it submits nothing for {len(pairs) - sent}"
    )


if __name__ == "__main__":
    main()
