// Looks at a page from an isolated world, where the page's scripts cannot have changed any function.

const UNREAD = new Set(["script", "style", "noscript", "template"]);
const RAW = new Set(["script", "style", "xmp"]);
const VOID = new Set("area base br col embed hr img input link meta source track wbr".split(" "));
const STEPS = 8;

const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));
const frame = () => Promise.race([new Promise(requestAnimationFrame), pause(500)]);

// A node's children as they are shown: a shadow root in place of its host's, and slots filled.
function shownIn(node) {
  if (node.shadowRoot instanceof ShadowRoot) return node.shadowRoot.childNodes;
  const assigned = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
  return assigned.length ? assigned : node.childNodes;
}

function walk(visit) {
  const waiting = document.documentElement ? [document.documentElement] : [];
  while (waiting.length) {
    const node = waiting.pop();
    if (UNREAD.has(node.localName)) continue;
    visit(node);
    for (const child of shownIn(node)) waiting.push(child);
  }
}

async function look() {
  await Promise.all([pause(40), frame()]);
  let size = 0, digest = 0;
  walk((node) => {
    const text = node instanceof Text ? node.data : node.localName === "a" ? node.getAttribute("href") : "";
    for (let at = 0; at < (text?.length ?? 0); at++) {
      const code = text.charCodeAt(at);
      if (code > 32 && (code < 48 || code > 57)) (size++, (digest = (digest * 31 + code) | 0));
    }
  });
  return [size, digest, document.readyState !== "complete"];
}

// A screen at a time, so that what loads on coming into view does, and then to the end.
async function scrollDown() {
  const hasRoom = (box) => box.scrollHeight - box.clientHeight - box.scrollTop > 1;
  const boxes = [document.scrollingElement].filter((box) => box && hasRoom(box));
  walk((node) => {
    const isBox = node instanceof Element && node.clientHeight >= 100 && hasRoom(node);
    if (isBox && boxes.length < 4 && /auto|scroll/.test(getComputedStyle(node).overflowY)) boxes.push(node);
  });
  for (let step = 1; step <= STEPS && boxes.some(hasRoom); step++) {
    for (const box of boxes) {
      box.scrollBy({ top: step < STEPS ? box.clientHeight : box.scrollHeight, behavior: "instant" });
    }
    await frame();
  }
  return boxes.length > 0;
}

const ENTITIES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };
const escaped = (text) => text.replace(/[&<>"]/g, (sign) => ENTITIES[sign]);

// `links` are where scripts have gone or tried to go. They become hidden links at the end of the body.
function snapshot(url, links, limit) {
  const parts = ["<!DOCTYPE html>\n"];
  const waiting = document.documentElement ? [document.documentElement] : [];
  let size = 0;
  const write = (text) => (parts.push(text), (size += text.length));
  while (waiting.length && size < limit) {
    const node = waiting.pop();
    if (typeof node === "string") write(node);
    else if (node instanceof Text) write(RAW.has(node.parentNode.localName) ? node.data : escaped(node.data));
    else if (node instanceof Element && node.localName !== "noscript" && !node.matches("meta[charset]")) {
      const name = node.localName;
      write(`<${name}${Array.from(node.attributes, (one) => ` ${one.name}="${escaped(one.value)}"`).join("")}>`);
      if (node === document.head) {
        write('<meta charset="utf-8">');
        // Links are relative to where a script has put the page.
        const hasMoved = location.href !== url && !document.querySelector("base[href]");
        if (hasMoved) write(`<base href="${escaped(location.href)}">`);
      }
      if (!VOID.has(name)) waiting.push(`</${name}>`);
      if (node === document.body) waiting.push(links.map((to) => `<a hidden href="${escaped(to)}"></a>`).join(""));
      const children = shownIn(node);
      for (let at = children.length - 1; at >= 0; at--) waiting.push(children[at]);
    }
  }
  return parts.join("").slice(0, limit).toWellFormed();
}

true;
