// Makes the pages live. Everything here is an addition: the forms work without it.

const { base, arrived, offline, notSent } = document.body.dataset;
const list = document.querySelector("[data-live]");
const title = document.title;
const CLOSED_KEPT = 20;
const STEADYING = 500; // ms for which a card that moved under the pointer takes no click

const byId = (id) => document.getElementById(id);
const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));
const openCards = () => [...list.querySelectorAll(".card.open")];
const boxesOf = (card) => [...card.querySelectorAll('[name^="text:"]')];
const gist = (card) => [...card.querySelectorAll("h2, .status")].map((line) => line.textContent).join(" ");
const isTyped = (box) => box.value !== untouched(box) || "kept" in box.dataset;
const untouched = (box) => box.defaultValue.replace(/\r\n?/g, "\n");

// Time. It follows the server's clock, which is the one that deadlines go by.

let skew = document.body.dataset.now * 1000 - Date.now();

function showTimes(root) {
  for (const time of root.querySelectorAll("time")) {
    const at = new Date(time.dateTime);
    const isToday = at.toDateString() === new Date(Date.now() + skew).toDateString();
    const style = { timeStyle: "short", dateStyle: isToday ? undefined : "medium" };
    const language = time.closest("[lang]").lang;
    const own = navigator.languages.find((tag) => tag.startsWith(language));
    time.textContent = at.toLocaleString(own ?? language, style);
  }
}

function countDown(root) {
  for (const timer of root.querySelectorAll(".countdown")) {
    const { at, left, days } = timer.dataset;
    const seconds = Math.max(0, Math.ceil(at - (Date.now() + skew) / 1000));
    const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
    const parts = hours ? [hours, minutes, seconds % 60] : [minutes, seconds % 60];
    const clock = parts.map((part, index) => String(part).padStart(index ? 2 : 1, "0")).join(":");
    timer.textContent = left.replace("%s", hours < 48 ? clock : days.replace("%s", Math.floor(hours / 24)));
    timer.classList.toggle("soon", seconds <= 60);
  }
}

// Updating a card in place. What stays is never detached, so focus, selection and a half-composed
// Chinese word all survive.

function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.matches(".leftovers")) {
    old.append(...fresh.children);
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (!fresh.hasAttribute(name)) {
      if (name !== "open") old.removeAttribute(name);
    } else if (old.getAttribute(name) !== fresh.getAttribute(name)) {
      old.setAttribute(name, fresh.getAttribute(name));
    }
  }
  if (old.matches("textarea") && old.defaultValue === fresh.defaultValue) return;
  const wanted = new Set([...fresh.children].map((child) => child.id));
  for (const child of [...old.children]) if (child.id && !wanted.has(child.id)) child.remove();
  let cursor = old.firstChild;
  const drop = () => {
    const dropped = cursor;
    cursor = cursor.nextSibling;
    dropped.remove();
  };
  for (const child of [...fresh.childNodes]) {
    const twin = child.id && [...old.children].find(({ id }) => id === child.id);
    while (twin && cursor !== twin) drop();
    if (twin || (cursor && !cursor.id && !child.id && cursor.nodeName === child.nodeName)) {
      morph(cursor, child);
      cursor = cursor.nextSibling;
    } else {
      old.insertBefore(child, cursor);
    }
  }
  while (cursor) drop();
}

function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  const card = document.adoptNode(template.content.firstElementChild);
  showTimes(card);
  countDown(card);
  return card;
}

// `sent` holds what each box held when its form was sent: the server has accounted for that much.
function update(card, fresh, sent = new Map()) {
  const [focused, boxes] = [document.activeElement, boxesOf(card)];
  const hadFocus = card.contains(focused);
  const typed = boxes.filter((box) => (sent.has(box) ? sent.get(box) !== box.value : isTyped(box)));
  const texts = new Map(typed.map((box) => [box, box.value]));
  morph(card, fresh);
  for (const box of boxes) {
    const text = texts.get(box) ?? untouched(box);
    if (box.isConnected && box.value !== text) box.value = text;
    if (!box.isConnected && texts.get(box)?.trim()) rescue(card, text, box === focused);
  }
  if (hadFocus && !card.contains(document.activeElement)) card.focus({ preventScroll: true });
}

function rescue(card, text, isBeingTyped) {
  const leftover = card.querySelector("template").content.firstElementChild.cloneNode(true);
  card.querySelector(".leftovers").append(leftover);
  leftover.control.value = text;
  if (isBeingTyped) leftover.control.focus({ preventScroll: true });
  announce(leftover.firstChild.textContent);
}

// A click that was aimed at one button must not land on another that has just taken its place.
function rearrange(change) {
  const looks = (card) =>
    [...card.querySelectorAll("button:not(.unseen)")]
      .map((button) => `${button.value} ${button.getBoundingClientRect().top}`)
      .join();
  const before = new Map(openCards().map((card) => [card, looks(card)]));
  change();
  for (const card of openCards()) {
    if (before.get(card) === looks(card)) continue;
    const steady = [{ pointerEvents: "none" }, { pointerEvents: "none" }];
    card.animate(steady, STEADYING);
  }
  showCount();
}

function showCount() {
  if (!byId("count")) return;
  const { next } = list.dataset;
  const count = openCards().length ? openCards().length + (next ? "+" : "") : "";
  byId("count").textContent = count;
  document.title = count ? `(${count}) ${title}` : title;
  byId("empty").hidden = list.children.length > 0;
  byId("more").hidden = !next;
  byId("more").search = `after=${next}`;
}

function announce(text) {
  const line = Object.assign(document.createElement("p"), { textContent: text });
  byId("announcer").append(line);
  setTimeout(() => line.remove(), 5000);
}

// Talking to the server

class Refusal extends Error {}

async function call(url, options) {
  const signal = AbortSignal.timeout(30_000);
  const response = await fetch(url, { ...options, signal, headers: { Accept: "application/json" } });
  const body = await response.json();
  if (!response.ok) throw new Refusal(body.problem);
  return body;
}

const sending = new Map(); // by card

async function send(card, form, submitter) {
  const sent = new Map(boxesOf(card).map((box) => [box, box.value]));
  try {
    const body = new URLSearchParams(new FormData(form, submitter));
    const reply = await call(form.action, { method: "POST", body });
    rearrange(() => update(card, parse(reply.card), sent));
  } catch (error) {
    card.querySelector(".notice").textContent = error instanceof Refusal ? error.message : notSent;
  }
  const notice = card.querySelector(".notice");
  if (document.activeElement === card) {
    // Where typing is all there is to do next, go straight to it.
    const box = boxesOf(card).find((box) => !sent.has(box) && !box.closest("details"));
    if (!card.querySelector(".choices")) box?.focus();
    if (card.getBoundingClientRect().top < 0) card.scrollIntoView();
  }
  if (notice.textContent) notice.scrollIntoView({ block: "nearest" });
  announce(notice.textContent || gist(card));
}

// Outcomes stay to be read, but must not push the only open ask off the screen.
function makeRoom() {
  const spent = [...list.querySelectorAll(".card:not(.open, :focus-within, :has(textarea, input))")];
  for (const card of spent.slice(0, openCards().length ? -CLOSED_KEPT : undefined)) card.remove();
}

function take({ cards, gone, next }) {
  list.dataset.next = next;
  for (const fresh of cards.map(parse)) {
    const card = byId(fresh.id);
    if (!card) {
      makeRoom();
      list.append(fresh);
      announce(`${arrived} ${gist(fresh)}`);
    } else if (Number(fresh.dataset.version) > Number(card.dataset.version)) {
      update(card, fresh);
      if (!card.matches(".open")) announce(gist(card));
    }
  }
  for (const id of gone) {
    const card = byId(`ask-${id}`);
    if (card && boxesOf(card).some(isTyped)) card.classList.remove("open");
    else card?.remove();
  }
}

async function follow() {
  for (let failures = 0; ; ) {
    const { after, next } = list.dataset;
    const cards = openCards().map(({ dataset }) => `${dataset.id}.${dataset.version}`);
    const query = new URLSearchParams({ cards, next, ...(after !== undefined && { after }) });
    // A glance is answered at once. Hidden tabs must not use up a browser's six connections to a site.
    if (document.hidden || failures) query.set("glance", "");
    try {
      const news = await call(`${base}/live?${query}`);
      skew = news.now * 1000 - Date.now();
      await Promise.all(sending.values()); // the reply to a form knows best what became of its text
      rearrange(() => take(news));
      byId("trouble").textContent = "";
      failures = 0;
    } catch (error) {
      if (failures++ || error instanceof Refusal) {
        byId("trouble").textContent = error instanceof Refusal ? error.message : offline;
      }
    }
    const visible = new Promise((resume) => (document.onvisibilitychange = resume));
    await Promise.race([pause(document.hidden ? 5000 : Math.min(100 + failures * 1000, 5000)), visible]);
  }
}

showTimes(document);
if (list) {
  countDown(document);
  setInterval(() => countDown(document), 1000);
  showCount();
  follow();

  list.addEventListener("submit", (event) => {
    event.preventDefault();
    const card = event.target.closest(".card");
    if (sending.has(card)) return;
    card.ariaBusy = "true";
    const done = send(card, event.target, event.submitter).finally(() => {
      sending.delete(card);
      card.ariaBusy = null;
    });
    sending.set(card, done);
  });

  list.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target.matches("textarea")) {
      event.target.closest(".answer")?.querySelector("button").click();
    }
  });
}
