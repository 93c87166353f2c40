// The page works without this. It fetches slow providers' results, follows a running crawl, and makes "/" focus the search box.
const POLL_MS = 2000;

async function fetchLateResults() {
  const waiting = document.querySelector("[data-more]");
  const reply = waiting && (await fetch(waiting.dataset.more));
  if (reply?.ok) waiting.outerHTML = await reply.text();
}

// Replacing a part would lose what a person is reading or typing in it.
function isInUse(part) {
  const boxes = [...part.querySelectorAll("input:not([type=checkbox], [type=hidden])")];
  if (part.matches("select")) return part.matches(":focus") || !part.selectedOptions[0].defaultSelected;
  return (
    boxes.some((box) => box.matches(":focus") || box.value !== box.defaultValue) ||
    part.querySelector("details[open], :focus:not([id])") ||
    [...part.querySelectorAll(".scroll")].some((area) => area.scrollLeft || area.scrollTop)
  );
}

function replace(part, fresh) {
  const focused = document.activeElement.id;
  const ticked = [...part.querySelectorAll("input:checked")].map((box) => box.id);
  part.replaceWith(fresh.cloneNode(true));
  for (const id of ticked) document.getElementById(id)?.click();
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

async function followCrawl() {
  let latest = document;
  let isBehind = false;
  let pause = POLL_MS;
  while (isBehind || latest.querySelector("[data-running]")) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    if (document.hidden) continue;
    const started = performance.now();
    const reply = latest.querySelector("[data-running]") && (await fetch(location.href).catch(() => null));
    if (reply?.ok) latest = new DOMParser().parseFromString(await reply.text(), "text/html");
    document.body.classList.toggle("offline", Boolean(latest.querySelector("[data-running]")) && !reply?.ok);
    pause = Math.max(POLL_MS, 5 * (performance.now() - started)); // the crawl needs the machine more
    isBehind = false;
    for (const part of document.querySelectorAll("[data-live]")) {
      const fresh = latest.getElementById(part.id);
      if (!fresh || fresh.isEqualNode(part)) continue;
      if (isInUse(part)) isBehind = true;
      else replace(part, fresh);
    }
  }
}

function begin() {
  fetchLateResults();
  followCrawl();
}

if (document.readyState === "loading") addEventListener("DOMContentLoaded", begin);
else begin();

addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    const box = document.querySelector("input[name=q]");
    box.focus();
    box.select();
  }
});
