// Plays a game from seat 0.
//
// The server runs ahead to the person's next choice, making their forced moves and dealing the next
// hand on the way. The page follows one move at a time, and `place` is how far it has come. It stops
// at the person's forced moves too, so that no card leaves their hand until they have tapped it.

const MS_A_MOVE = 900;
const MS_A_FURTHER_DRAW = 450;
const MS_A_DOUBLE_TAP = 350;

let game, place;
let offer = null; // what the person may do now
let reviewed = null; // the number of the hand that is being stepped through
let timer;
let changedAt = -Infinity; // when a tap last put something else under the finger
let usesKeys = false;

const rulesInPlay = () => ({ ...game.hello.rules, players: game.hello.players });
const filmOf = (number) => game.hands[number] ?? (game.hand?.number === number ? game.hand : null);
const isAtEnd = () => game.hands[place.hand]?.moves.length === place.move;
const isCutShort = () => game.ending && game.ending.kind !== "finished";
const totalsAfter = (number) => game.hands[number]?.totals ?? game.names.map(() => 0);
const feltOf = (film, allShown) =>
  feltFor(film, setting.faces, rulesInPlay(), (seat) => allShown || seat === 0, 0);

function later(ms, step) {
  clearTimeout(timer);
  timer = setTimeout(step, byId("quick").checked ? ms / 3 : ms);
}

function showView(view) {
  for (const id of ["lobby", "waiting", "game"]) byId(id).hidden = id !== view;
  byId("new-game").hidden = view !== "game";
  if (view !== "game") clearTimeout(timer);
}

function advise(words, kind = "") {
  byId("advice").className = kind;
  byId("advice").replaceChildren(...[words].flat());
}

// Drawing

function drawProgress(number) {
  const rules = rulesInPlay();
  const length = rules.target ? ` · playing to ${rules.target}` : ` of ${rules.hands}`;
  const best = `${lowestWins(rules) ? "lowest" : "highest"} total wins`;
  const mode = reviewed === null ? best : "every card shown";
  byId("progress").replaceChildren(element("b", "", `Hand ${number + 1}`), `${length} · ${mode}`);
}

/** The latest move in words. A run of draws would otherwise look like a page that has stuck. */
function latestWords(film, felt, count) {
  const said = textOf(felt.words(count));
  let run = 1;
  while (count > run && film.moves[count - 1][2][0].kind === "draw") {
    if (textOf(felt.words(count - run)) !== said) break;
    run++;
  }
  return [...felt.words(count), run > 1 ? element("b", "run", ` ×${run}`) : ""];
}

function drawPlace() {
  const [film, over] = [filmOf(place.hand), isAtEnd()];
  const [felt, ended] = [feltOf(film, over), place.hand + over];
  const totals = totalsAfter(ended - 1);
  offer = null;
  closeQuestion();
  byId("felt").className = over ? "open" : "";
  byId("result").hidden = byId("review").hidden = true;
  const state = drawFelt(felt, place.move, totals);
  markMoves([]);
  drawProgress(place.hand);
  const hasMoved = place.hand || film.moves.slice(0, place.move).some(([seat]) => seat === 0);
  byId("aim").hidden = hasMoved;
  byId("said").replaceChildren(...latestWords(film, felt, place.move));
  drawLatestPrint(film, place.move);
  advise(state.turn ? [botName(game.names[state.turn]), " to move…"] : "");
  fitFelt(!place.move || film.moves[place.move - 1][0] === 0);
  listMoves(film, felt, place.move, place.move);
  drawScores(game.names, game.hands.slice(0, ended), totals, review);
  const hasHappened = ({ hand, move }) => hand < ended || (hand === place.hand && move <= place.move);
  drawFaults(game.faults.filter(hasHappened));
  kept.write("place", { game: game.id, ...place });
}

// Following the game

function showNextMove(wasTapped = false) {
  const film = filmOf(place.hand);
  const events = film.moves[place.move++][2];
  drawPlace();
  animateMove(events, wasTapped);
  announce(textOf(feltOf(film).words(place.move)));
  goOn();
}

/** Takes the next step from `place`, which has been drawn. */
function goOn() {
  const film = filmOf(place.hand);
  const [last, next] = [film.moves[place.move - 1], film.moves[place.move]];
  if (isAtEnd()) return later(MS_A_MOVE, showResult);
  if (!next) return game.turn && ask(game.turn.legal, send);
  const [seat, forced, [event]] = next;
  if (seat === 0 && forced && !byId("automatic").checked) {
    return ask([event.kind === "play" ? event.card : event.kind], (_, flight) => {
      later(flight ? MS_IN_FLIGHT : 0, () => showNextMove(true));
    });
  }
  const drawsAgain = last?.[0] === seat && event.kind === "draw";
  later(drawsAgain ? MS_A_FURTHER_DRAW : MS_A_MOVE, showNextMove);
}

function deal(number) {
  [place, changedAt] = [{ hand: number, move: 0 }, performance.now()];
  const film = filmOf(number);
  drawPlace();
  animateDeal();
  const cards = ownCards().map((one) => one.firstChild.getAttribute("aria-label"));
  if (!number) announce(byId("aim").textContent);
  announce(`Hand ${number + 1}. ${film.opening} You hold ${cards.join("; ")}.`);
  byId("felt").focus({ preventScroll: true });
  scrollTo(0, 0);
  goOn();
}

function showResult() {
  const number = place.hand;
  const isLast = !filmOf(number + 1);
  const first = isLast
    ? button("Play again", "act main", playAgain)
    : button("Next hand", "act main", () => deal(number + 1));
  const buttons = [first, button("Step through", "act", () => review(number))];
  const faults = game.faults.filter(({ hand }) => hand === number);
  announce(drawResult(game.hands[number], rulesInPlay(), isLast ? game.ending : null, faults, buttons));
  byId("result").hidden = false;
  byId("felt").classList.add("ended");
  fitFelt(true);
  first.focus({ preventScroll: true });
  byId("result").scrollIntoView({ block: "nearest" });
}

/** Comes back to the game from anywhere else. */
function resume() {
  reviewed = null;
  showView("game");
  if (!filmOf(place.hand)) return showLobby();
  drawPlace();
  if (isAtEnd()) showResult();
  else goOn();
}

// The person's move

/** `make` is given the move, once all of it has been chosen. */
function ask(legal, make) {
  const film = filmOf(place.hand);
  const felt = feltOf(film);
  const state = felt.stateAfter(place.move);
  const advice = adviceFor(film, place.move, state, legal, rulesInPlay());
  offer = { legal, make, advice, felt, state };
  markMoves(legal, state.owed);
  advise([element("b", "", "Your turn. "), advice.now]);
  fitFelt();
  announce(byId("advice").textContent);
  if (legal[0].startsWith("suit:")) return narrow(legal);
  if (usesKeys && byId("felt").contains(document.activeElement)) focusFirstMove();
}

function focusFirstMove() {
  byId("felt").querySelector("[aria-disabled=false]")?.focus({ preventScroll: true });
}

/** Asks for a suit and for a call, until only one of these moves is left. */
function narrow(moves, tapped) {
  const { suits, call, suit_word: suitWord } = setting.faces;
  const cancel = tapped && cancelQuestion;
  const choose = (left) => () => {
    if (!isReady()) return;
    changedAt = performance.now();
    narrow(left, tapped);
  };
  if (new Set(moves.map(suitIn)).size > 1) {
    const held = offer.state.held[0].filter(([rank]) => !`WF${offer.state.wilds[0]}`.includes(rank));
    const answers = Object.entries(suits).map(([suit, name]) => {
      const count = element("small", "", `you hold ${held.filter((card) => card[1] === suit).length}`);
      const left = moves.filter((move) => suitIn(move) === suit);
      const label = [element("span", "token", offer.felt.pip(suit)), `${name} `, count];
      return [label, "suit", choose(left), name[0].toUpperCase()];
    });
    showQuestion(`Name the ${suitWord} to follow`, answers, cancel);
  } else if (moves.length > 1) {
    const [called, silent] = moves;
    const cost = counted(rulesInPlay().last_card_draw, "card");
    const answers = [
      [`Call “${call}”`, "act main", choose([called])],
      ["Say nothing", "act", choose([silent])],
    ];
    showQuestion(`That leaves you one card. Call it, or take ${cost} on your next turn.`, answers, cancel);
  } else makeMove(moves[0], tapped);
}

function cancelQuestion() {
  const chosen = byId("own").querySelector(".chosen");
  if (!chosen) return;
  closeQuestion();
  chosen.classList.remove("chosen");
  chosen.focus({ preventScroll: true });
}

/** Once it is made nothing is on offer, so a second tap finds nothing to do. */
function makeMove(move, tapped) {
  const { make } = offer;
  [offer, changedAt] = [null, performance.now()];
  closeQuestion();
  markMoves([]);
  advise("");
  tapped?.classList.add("sent");
  make(move, tapped && fly(tapped.firstChild, topCard(), { direction: "reverse", fill: "both" }));
}

const isReady = () => offer && (usesKeys || performance.now() - changedAt > MS_A_DOUBLE_TAP);

function tapCard(tapped) {
  if (!isReady()) return;
  const { card } = tapped.firstChild.dataset;
  const moves = offer.legal.filter((move) => cardIn(move) === card);
  if (!moves.length) {
    advise(offer.advice.against(card), "refused");
    return announce(byId("advice").textContent);
  }
  for (const one of ownCards()) one.classList.toggle("chosen", one === tapped);
  narrow(moves, tapped);
}

function tapAction(move) {
  if (!isReady()) return;
  if (offer.legal.includes(move)) return makeMove(move);
  advise(`You cannot ${move} now. ${offer.advice.now}`, "refused");
  announce(byId("advice").textContent);
}

// Stepping through a hand that has ended

function review(number) {
  clearTimeout(timer);
  [reviewed, offer] = [number, null];
  closeQuestion();
  byId("felt").className = "open reviewing";
  [byId("review").hidden, byId("result").hidden] = [false, true];
  byId("scrub").max = game.hands[number].moves.length;
  drawProgress(number);
  reviewMove(game.hands[number].moves.length);
  byId("back").focus({ preventScroll: true });
  scrollTo(0, 0);
}

function reviewMove(wanted) {
  byId("scrub").value = Math.max(0, wanted);
  const [film, count] = [game.hands[reviewed], byId("scrub").valueAsNumber];
  const felt = feltOf(film, true);
  drawFelt(felt, count, totalsAfter(count === film.moves.length ? reviewed : reviewed - 1));
  byId("move").textContent = `${count} / ${film.moves.length}`;
  byId("said").replaceChildren(...felt.words(count));
  drawLatestPrint(film, count);
  fitFelt();
  announce(byId("said").textContent);
  listMoves(film, felt, film.moves.length, count);
}
