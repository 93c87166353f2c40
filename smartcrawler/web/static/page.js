// The page works without this: it fetches slow providers' results, and makes "/" focus the search box.
const waiting = document.querySelector("[data-more]");
if (waiting) {
  fetch(waiting.dataset.more).then(async (reply) => {
    if (reply.ok) waiting.outerHTML = await reply.text();
  });
}

addEventListener("keydown", (event) => {
  const box = document.querySelector("input[name=q]");
  if (event.key === "/" && event.target !== box) {
    event.preventDefault();
    box.focus();
    box.select();
  }
});
