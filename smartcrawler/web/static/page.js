// The page works without this. It fetches slow parts, follows a running crawl,
// keeps ticks from page to page, and makes "/" focus the search box.

const POLL_MS = 2000;
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const parsed = (text) => new DOMParser().parseFromString(text, "text/html");

async function fetchLateParts() {
  for (const { id, dataset } of all("[data-more]")) {
    const reply = await fetch(dataset.more);
    if (reply.ok) replace(id, parsed(await reply.text()).getElementById(id));
  }
}

// While a page streams, the style sheet holds on to the state that has the focus. Now the last one may take over.
function leaveEarlierStates() {
  const link = document.querySelector(".states > :has(+ *) a:focus");
  if (!link) return;
  link.blur();
  all(".states > :last-child a").find((other) => other.href === link.href)?.focus();
}

// Ticks

const TICKS = `ticks ${new URLSearchParams(location.search).get("keyword")}`;
const BOXES = "input[type=checkbox][form=collect]";
const ticked = new Set(JSON.parse(sessionStorage.getItem(TICKS)));

function showTicks() {
  for (const { dataset } of all("[data-rejected]")) ticked.delete(dataset.rejected);
  sessionStorage.setItem(TICKS, JSON.stringify([...ticked]));
  for (const box of all(BOXES)) box.checked = ticked.has(box.value);
  for (const count of all("[data-ticks]")) count.dataset.ticks = ticked.size;
}

addEventListener("change", ({ target }) => {
  if (!target.matches(BOXES)) return;
  if (target.checked) ticked.add(target.value);
  else ticked.delete(target.value);
  showTicks();
});

addEventListener("submit", (event) => {
  if (!event.submitter?.matches("[data-ticks]")) return;
  if (!ticked.size) {
    event.preventDefault();
    document.querySelector(BOXES)?.focus();
  }
  all("input[name=site]", event.target).forEach((earlier) => earlier.remove());
  for (const value of ticked) {
    event.target.append(Object.assign(document.createElement("input"), { type: "hidden", name: "site", value }));
  }
  if (!event.submitter.matches("[data-keeps-ticks]")) sessionStorage.removeItem(TICKS);
});

// Following a crawl

// A part stays as it is while the user types in it, or if its next state lacks the row that has the focus.
function isInUse(part, fresh) {
  if (part.matches("select")) return part.matches(":focus") || !part.selectedOptions[0].defaultSelected;
  const boxes = all("input:not([type=checkbox], [type=hidden])", part);
  const row = part.querySelector("tr[id]:focus-within");
  if (row && !fresh.ownerDocument.getElementById(row.id)) return true;
  return Boolean(part.querySelector("select:focus")) || boxes.some((box) => box.matches(":focus") || box.value !== box.defaultValue);
}

// Gives a function that finds an element's like once its part has been replaced.
function trace(element) {
  const { id } = element.closest("[id]");
  const place = all(element.tagName, document.getElementById(id)).indexOf(element);
  return () => {
    const home = document.getElementById(id);
    return home && (place < 0 ? home : all(element.tagName, home)[place]);
  };
}

function replace(id, fresh) {
  const part = document.getElementById(id);
  const chosen = all("select", part).map((menu) => [trace(menu), menu.value]);
  const opened = all("details[open]", part).map(trace);
  const scrolled = all(".scroll", part).map((area) => [trace(area), area.scrollLeft, area.scrollTop]);
  const focused = all(":focus", part).map(trace);
  part.replaceWith(fresh.cloneNode(true));
  for (const find of opened) find()?.setAttribute("open", "");
  for (const [find, left, top] of scrolled) find()?.scrollTo(left, top);
  for (const [find, value] of chosen) if (find()) find().value = value;
  for (const find of focused) find()?.focus({ preventScroll: true });
  showTicks();
}

async function followCrawl() {
  const wasRunning = Boolean(document.querySelector("[data-running]"));
  const shown = new Map(all("[data-live]").map((part) => [part.id, part.outerHTML]));
  const isRunning = (page) => Boolean(page.querySelector("[data-running]"));
  let [latest, isBehind, pause] = [document, false, POLL_MS];
  while (isBehind || isRunning(latest)) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    if (document.hidden) continue;
    if (isRunning(latest)) {
      const started = performance.now();
      const text = await fetch(location.href).then((reply) => reply.ok && reply.text(), () => false);
      document.body.classList.toggle("offline", !text);
      pause = Math.max(POLL_MS, 5 * (performance.now() - started)); // the crawl needs the machine more
      if (!text) continue;
      latest = parsed(text);
    }
    isBehind = false;
    for (const part of all("[data-live]")) {
      const fresh = latest.getElementById(part.id);
      if (!fresh || fresh.outerHTML === shown.get(part.id)) continue;
      if (isInUse(part, fresh)) {
        isBehind = true;
      } else {
        shown.set(part.id, fresh.outerHTML);
        replace(part.id, fresh);
      }
    }
  }
  if (wasRunning) fetchLateParts();
}

addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    const box = document.querySelector("input[name=q]");
    box.focus();
    box.select();
  }
});

followCrawl();
showTicks();
fetchLateParts();
leaveEarlierStates();
