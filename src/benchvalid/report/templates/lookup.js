// Search, sorting and filters. The page reads without them.
const FEWEST_ROWS_TO_FILTER = 9;
const MOST_UNFOLDED_LEADS = 2;
const LEADING_NUMBER = /^[<>≤≥]?\s*([+-]?\d[\d,]*(?:\.\d+)?(?:e[+-]?\d+)?)(?=$|[\s%×])/;
const JOINING_WORDS = ["and", "vs"];
const ENTITIES = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#x27;": "'" };
const alphabet = new Intl.Collator("en", { numeric: true });
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const plain = text => text.normalize("NFKC").toLowerCase().replace(/[\s_-]+/g, " ").trim();
const figures = number => number.toLocaleString("en");
const count = (number, noun) => `${figures(number)} ${noun}${number === 1 ? "" : "s"}`;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function searchBox(label) {
  return element("input", { type: "search", placeholder: label, ariaLabel: label, autocomplete: "off" });
}

// Matching

// One field to a line, so that a phrase cannot run from one into the next.
const searchable = fields => `\n${fields.map(plain).join("\n")}\n`;

// The items that hold the query as a phrase, whole fields first. Failing those, the items that hold each of its words.
function matching(items, textOf, query) {
  const phrase = plain(query);
  const withPhrase = items.filter(item => textOf(item).includes(phrase));
  if (withPhrase.length) {
    const isWhole = item => textOf(item).includes(`\n${phrase}\n`);
    return [...withPhrase.filter(isWhole), ...withPhrase.filter(item => !isWhole(item))];
  }
  const words = query.split(/,?\s+/).map(plain).filter(word => word && !JOINING_WORDS.includes(word));
  const patterns = words.map(wordPattern);
  return words.length ? items.filter(item => patterns.every(pattern => pattern.test(textOf(item)))) : [];
}

// The 3 of "claude 3" must not be found in a score of 0.31.
function wordPattern(word) {
  const literal = word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return new RegExp(/^\d+$/.test(word) ? `(?<![\\d.])${literal}(?!\\d)` : literal);
}

const matchingElements = (selector, query) => matching(all(selector), each => searchable([each.textContent]), query);

// Subjects

const subjects = all(".subject");
const nameOf = subject => subject.querySelector(".name").textContent;
const verdictOf = subject => subject.querySelector(".verdict").textContent;
const keywordsOf = subject => subject.dataset.keywords?.split("\n") ?? [];
const keywordsByName = new Map(subjects.map(subject => [nameOf(subject), keywordsOf(subject)]));

function subjectNamed(name) {
  const exact = subjects.find(subject => nameOf(subject) === name);
  return exact ?? subjects.find(subject => plain(nameOf(subject)) === plain(name));
}

function keepSubjects(query) {
  const textOf = subject => searchable([nameOf(subject), verdictOf(subject), ...keywordsOf(subject)]);
  const matches = query ? matching(subjects, textOf, query) : subjects;
  const kept = new Set(matches);
  subjects.forEach(subject => subject.classList.toggle("unmatched", !kept.has(subject)));
  const more = document.getElementById("more-subjects");
  if (more) {
    more.open = query !== "";
    more.classList.toggle("searched", more.open);
  }
  return matches;
}

// Tables

const textIn = html => html.replace(/<[^>]*>/g, "").replace(/&[^;]+;/g, entity => ENTITIES[entity]);
const textAndNote = cell => cell.split("<small>").map(textIn);

// A cell's note does not count, and a dash stands for a missing value.
function sortingText(cell) {
  const text = textAndNote(cell)[0].trim();
  return text === "–" ? "" : text;
}

function numberIn(text) {
  const found = text.replace("−", "-").match(LEADING_NUMBER);
  return found ? Number(found[1].replaceAll(",", "")) : null;
}

// Long tables repeat their cells, so each distinct one is worked on once.
function remembering(work) {
  const known = new Map();
  return value => known.get(value) ?? known.set(value, work(value)).get(value);
}

async function unpacked(base64) {
  const bytes = Uint8Array.from(atob(base64), letter => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

// One table, with the data that html_table.py packed. A row is known by its place in the whole table.
class Listing {
  #texts;

  constructor(box, { columns, names, inView, height, most }) {
    Object.assign(this, { box, columns, names, inView, height, most });
    this.places = [...(columns[0] ?? []).keys()];
    this.body = box.querySelector("tbody");
    this.headers = all("th", box);
    this.note = box.querySelector(".shown");
    this.firstNote = this.note.textContent;
    this.staticRows = new Map(all("tr", this.body).map((row, number) => [inView[number], row]));
    this.order = null;
    this.input = searchBox("Filter these rows");
    this.output = element("output");
    this.tools = element("div", { className: "tools" }, this.input, this.output);
    this.input.addEventListener("input", () => this.draw());
    if (this.places.length > 1) this.addSorting();
    if (this.places.length >= FEWEST_ROWS_TO_FILTER) box.prepend(this.tools);
    delete box.dataset.rows;
  }

  get title() {
    const heading = this.box.closest("details")?.querySelector("summary") ?? headingAbove(this.box);
    return heading?.textContent ?? "A table";
  }

  // What must be admitted where the table was too long for the page to hold.
  rowsNot(done) {
    const leftOut = this.height - this.places.length;
    return leftOut ? `Not ${done}: ${count(leftOut, "more row")} of “${this.title}”, in its CSV file.` : "";
  }

  matches(query) {
    this.#texts ??= this.searchableRows();
    return matching(this.places, place => this.#texts[place], query);
  }

  searchableRows() {
    const withKeywords = fields => searchable(fields.flatMap(field => [field, ...(keywordsByName.get(field) ?? [])]));
    const ofCell = remembering(cell => withKeywords(textAndNote(cell)));
    const ofName = remembering(name => withKeywords([name]));
    return this.places.map(place => {
      const cells = this.columns.map(column => ofCell(column[place]));
      return [...cells, ...(this.names[place] ?? []).map(ofName)].join("");
    });
  }

  // Rows without a value go last in either direction.
  sorted(header, sign) {
    const texts = this.columns[header.cellIndex].map(remembering(sortingText));
    const numeric = header.classList.contains("number") || texts.every(text => !text || numberIn(text) !== null);
    const ranks = new Map(numeric ? [] : [...new Set(texts)].sort(alphabet.compare).map((text, rank) => [text, rank]));
    const keys = texts.map(text => (numeric || !text ? numberIn(text) : ranks.get(text)));
    const known = this.places.filter(place => keys[place] !== null).sort((a, b) => sign * (keys[a] - keys[b]));
    return [...known, ...this.places.filter(place => keys[place] === null)];
  }

  addSorting() {
    for (const header of this.headers.filter(header => header.textContent)) {
      const button = element("button", {}, ...header.childNodes);
      header.append(button);
      button.addEventListener("click", () => {
        const ascending = header.getAttribute("aria-sort") !== "ascending";
        this.forgetOrder();
        header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
        this.order = this.sorted(header, ascending ? 1 : -1);
        this.draw();
      });
    }
  }

  forgetOrder() {
    this.order = null;
    this.headers.forEach(header => header.removeAttribute("aria-sort"));
  }

  rowAt(place) {
    if (this.staticRows.has(place)) return this.staticRows.get(place);
    return element("tr", { innerHTML: this.columns.map(column => column[place]).join("") });
  }

  drawAsAtFirst() {
    this.body.replaceChildren(...this.staticRows.values());
    this.note.textContent = this.firstNote;
    this.output.replaceChildren();
  }

  draw() {
    const query = this.input.value.trim();
    if (!query && !this.order) return this.drawAsAtFirst();
    let places = query ? this.matches(query) : this.places;
    if (this.order) {
      const kept = new Set(places);
      places = this.order.filter(place => kept.has(place));
    }
    this.body.replaceChildren(...places.slice(0, this.most).map(place => this.rowAt(place)));
    this.body.closest(".scroll").scrollTop = 0;
    const kind = query ? "matching rows" : "rows in this order";
    const cut = places.length > this.most ? `The first ${this.most} of ${figures(places.length)} ${kind}.` : "";
    this.note.textContent = query ? cut : `${cut} ${this.rowsNot("sorted")}`;
    this.output.replaceChildren(...(query ? this.outcome(query, places.length) : []));
  }

  // A short table often shows only the top of a full one in its section, so the others are searched too.
  outcome(query, found) {
    const section = this.box.closest("section");
    const neighbours = listings.filter(other => other !== this && section?.contains(other.box));
    const leads = leadsToTables(neighbours, query).filter(lead => lead.found > found);
    const held = figures(this.places.length);
    const here = found ? `${figures(found)} of ${held} match.` : `Not among these ${held} rows.`;
    const unsearched = [this, ...neighbours].map(listing => listing.rowsNot("searched"));
    return [here, ...linksTo(leads, found ? "More in" : "Found in"), ` ${unsearched.join(" ")}`];
  }

  showMatches(query) {
    if (!this.tools.isConnected) this.box.prepend(this.tools);
    this.input.value = query;
    this.draw();
    unfold(this.box);
    this.box.scrollIntoView();
    this.input.focus({ preventScroll: true });
  }

  // The row goes just under the headings, which stay at the top of the table's own scrolling box.
  showRow(row) {
    this.input.value = "";
    this.forgetOrder();
    this.drawAsAtFirst();
    unfold(this.box);
    const scroller = row.closest(".scroll");
    scroller.scrollTop = row.offsetTop - this.headers[0].offsetHeight - 40;
    this.box.scrollIntoView();
    scroller.focus({ preventScroll: true });
  }
}

function headingAbove(target) {
  const precedes = heading => heading.compareDocumentPosition(target) & Node.DOCUMENT_POSITION_FOLLOWING;
  return all("h2").findLast(precedes);
}

// Going somewhere

function unfold(target) {
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) {
    fold.open = true;
  }
}

function highlight(targets) {
  all(".sought").forEach(target => target.classList.remove("sought"));
  targets.forEach(target => target.classList.add("sought"));
}

function show(target) {
  const subject = target.closest(".subject");
  if (subject?.classList.contains("unmatched")) {
    search.value = "";
    searchPage();
  }
  unfold(target);
  (subject ?? target).scrollIntoView();
  subject?.querySelector("summary").focus({ preventScroll: true });
}

function showPassages(passages) {
  highlight(passages);
  passages.filter(passage => !passage.closest(".subject")).forEach(unfold);
  show(passages[0]);
}

// An anchor is an element's id, or just a subject's name.
function reveal(anchor) {
  if (!anchor) return;
  if (linkedRows.has(anchor)) {
    const { listing, row } = linkedRows.get(anchor);
    highlight([row]);
    return listing.showRow(row);
  }
  const name = new URLSearchParams(`name=${anchor.replace(/[+&]/g, encodeURIComponent)}`).get("name");
  const target = document.getElementById(anchor) ?? subjectNamed(name);
  if (!target) return;
  highlight([]);
  show(target);
}

function follow(anchor) {
  location.hash = anchor;
  reveal(anchor);
}

// The search of the whole page. A lead is a place that holds the query: its words, and how to go there.

function leadsToTables(among, query) {
  return among.flatMap(listing => {
    const found = listing.matches(query).length;
    const words = `${listing.title} (${count(found, "row")})`;
    return found ? [{ found, words, go: () => listing.showMatches(query) }] : [];
  });
}

function leadsToPassages(selector, query, describe) {
  const passages = matchingElements(selector, query);
  return passages.length ? [{ words: describe(passages.length), go: () => showPassages(passages) }] : [];
}

function leadsFor(query) {
  const leads = [
    ...leadsToPassages(".findings > li", query, found => count(found, "finding")),
    ...leadsToTables(listings, query),
  ];
  if (leads.length) return leads;
  const prose = "main :is(h1, h2, p, dd, blockquote, .unknown li, .subject > summary, .card, figure text)";
  return leadsToPassages(prose, query, found => `the page’s text (${count(found, "place")})`);
}

const linkTo = ({ words, go }) => element("button", { className: "lead", onclick: go }, words);
const linksTo = (leads, opening) => (leads.length ? [` ${opening}: `, ...leads.map(linkTo)] : []);

// Many links would push the matching subjects off the screen.
function otherPlaces(leads) {
  if (leads.length <= MOST_UNFOLDED_LEADS) return linksTo(leads, "Also in");
  return [element("details", {}, element("summary", {}, `Also in ${leads.length} other places`), ...leads.map(linkTo))];
}

function searchPage() {
  const query = search.value.trim();
  const matches = keepSubjects(query);
  const leads = query ? leadsFor(query) : [];
  searchOutcome.replaceChildren();
  if (!query) return {};
  if (matches.length) {
    searchOutcome.append(`${matches.length} of ${subjects.length} match.`, ...otherPlaces(leads));
  } else if (leads.length) {
    searchOutcome.append(subjects.length ? "Not in this list." : "", ...linksTo(leads, "Found in"));
  } else {
    searchOutcome.append("Not found on this page.");
  }
  searchOutcome.append(` ${listings.map(listing => listing.rowsNot("searched")).join(" ")}`);
  return { subject: subjectNamed(query) ?? matches[0], lead: leads[0] };
}

function goToBestMatch(event) {
  if (event.key !== "Enter") return;
  event.preventDefault();
  const { subject, lead } = searchPage();
  if (subject) follow(subject.querySelector(".card").id);
  else lead?.go();
}

function addSearch() {
  let tools = document.querySelector("#answer > .tools");
  if (!tools) {
    tools = element("div", { className: "tools" });
    (document.getElementById("answer") ?? document.querySelector("header")).append(tools);
  }
  tools.prepend(search);
  tools.append(searchOutcome);
  search.addEventListener("input", searchPage);
  search.addEventListener("keydown", goToBestMatch);
}

// Starting

const search = Object.assign(searchBox("Search this page"), { id: "search" });
const searchOutcome = element("div", { id: "found", role: "status" });
const boxes = all(".listing");
const tables = await Promise.all(boxes.map(box => unpacked(box.dataset.rows)));
const listings = boxes.map((box, number) => new Listing(box, tables[number]));
// A filter or a sort may take these out of the document.
const linkedRows = new Map(
  listings.flatMap(listing => all("tr[id]", listing.box).map(row => [row.id, { listing, row }])),
);
if (subjects.length > 1 || listings.length || all(".findings > li").length > 1) addSearch();

addEventListener("hashchange", () => reveal(location.hash.slice(1)));
addEventListener("click", event => {
  const link = event.target.closest('a[href^="#"]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  // Left to the browser, a link inside a notebook's frame would load the notebook itself.
  event.preventDefault();
  follow(link.getAttribute("href").slice(1));
});
reveal(location.hash.slice(1));

// Paper gets the same rows whatever was searched. Older browsers cannot open a fold from the style sheet.
addEventListener("beforeprint", () => {
  const closed = all(".prints:not([open]), .unfolds > details:not([open])");
  closed.forEach(fold => (fold.open = true));
  listings.forEach(listing => listing.drawAsAtFirst());
  const restore = () => {
    closed.forEach(fold => (fold.open = false));
    listings.forEach(listing => listing.draw());
  };
  addEventListener("afterprint", restore, { once: true });
});
