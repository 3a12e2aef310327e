// Starts a game, finds it again after a reload, and sends the person's moves.

const MS_BEFORE_THINKING = 600; // a quick bot's answer is not worth announcing as a wait
const SIGNED_OUT = "You are signed out. Open your link again, and then reload this page to go on.";
const NOT_ARRIVED = "Your move did not arrive. Make it again.";
const OUTLOOK = setting.local
  ? "If you stopped “referee play”, this game is over. Run the command again for a new one."
  : "This page keeps trying, and your game will go on.";
const PLAYED_ELSEWHERE = "That turn was played in another tab, so the game goes on from there.";

/** Asks until the game has stopped moving, and outlasts a lost connection. */
async function fetchGame(id) {
  for (;;) {
    try {
      const found = await askServer(`/${id}`);
      showTrouble("");
      if (found.turn || found.ending) return found;
      await sleep(MS_IN_FLIGHT);
    } catch (error) {
      if (error.status < 500 && error.status !== 429) throw error;
      showTrouble(`The connection is lost. ${OUTLOOK}`);
      await sleep(MS_BETWEEN_TRIES);
    }
  }
}

/** Whatever goes wrong, the server is asked how the game stands, so no move is made twice. */
async function send(move, flight) {
  const [sentFor, { id }] = [game, game.turn];
  game.turn = null;
  const awaited = game.names.length > 2 ? "the bots" : game.names[1];
  later(MS_BEFORE_THINKING, () => advise(`Waiting for ${awaited}…`));
  let now, refusal;
  try {
    const landing = sleep(flight ? MS_IN_FLIGHT : 0);
    now = await askServer(`/${game.id}`, { id, move });
    for (const growing of ["hands", "faults"]) now[growing].unshift(...sentFor[growing]);
    await landing;
  } catch (error) {
    refusal = error;
  }
  try {
    if (!now?.turn && !now?.ending) now = await fetchGame(sentFor.id);
  } catch (error) {
    const text = error.status === 401 ? SIGNED_OUT : error.message;
    now = { ...sentFor, ending: { kind: "failed", text, winners: [] } };
  }
  if (game !== sentFor) return;
  // A game that is cut short has no hand in play, but the one that was left stays on the felt.
  game = { ...now, hand: now.hand ?? sentFor.hand };
  if (isCutShort()) tellEnding();
  else if (game.turn?.id === id) showTrouble(refusal.status ? refusal.message : NOT_ARRIVED);
  else showTrouble(refusal?.status === 400 ? PLAYED_ELSEWHERE : "");
  if (reviewed !== null || byId("game").hidden) return;
  clearTimeout(timer);
  if (filmOf(place.hand).moves[place.move]) showNextMove(!refusal);
  else resume();
}

function tellEnding() {
  showTrouble(game.ending.text, button("New game", "act main", playAgain));
}

/** A reload comes back to the same move. Another browser starts at the person's next choice. */
function takeUp(found, isNew) {
  [game, reviewed] = [found, null];
  const rules = rulesInPlay();
  const latest = game.hand ?? game.hands.at(-1);
  if (!latest) {
    game = null;
    writeAddress(null);
    showLobby();
    return showTrouble(found.ending.text);
  }
  writeAddress(game.id);
  byId("pass").classList.toggle("rare", !(rules.draw_limit && rules.play_after_draw));
  byId("printing").hidden = !game.own.length;
  byId("game").dataset.rivals = rules.players > 4 ? "many" : rules.players > 2 ? "some" : "one";
  showView("game");
  if (isCutShort()) tellEnding();
  const { game: id, hand, move } = kept.read("place") ?? {};
  const hasChosen = game.hands.length || game.turn?.id !== 1;
  if (isNew || (id !== game.id && !hasChosen)) return deal(0);
  const isKept = id === game.id && !isCutShort() && move <= filmOf(hand)?.moves.length;
  place = isKept ? { hand, move } : { hand: latest.number, move: latest.moves.length };
  resume();
}

/** The address names the game, so that a reload finds it even if another tab has a newer one. */
function writeAddress(id) {
  const address = new URL(location);
  if (id) address.searchParams.set("game", id);
  else address.searchParams.delete("game");
  history.replaceState(null, "", address);
}

function showWaiting(words) {
  showTrouble("");
  showView("waiting");
  byId("waiting").textContent = words;
}

async function start(against) {
  showWaiting("Starting the bots and shuffling…");
  try {
    const made = await askServer("", { against });
    // The old game ends by itself when it is idle, so it does not matter if this is lost.
    if (game && !game.ending) askServer(`/${game.id}`, { leave: true }).catch(() => null);
    writeAddress(made.id);
    takeUp(made.turn || made.ending ? made : await fetchGame(made.id), true);
  } catch (error) {
    showLobby();
    showTrouble(error.message, button("Try again", "act main", () => start(against)));
  }
}

const opponents = [...byId("lobby").querySelectorAll("[data-against]")];

function playAgain() {
  if (opponents.length === 1) return start(opponents[0].dataset.against);
  showTrouble("");
  showLobby();
}

function showLobby() {
  showView("lobby");
  byId("go-on").hidden = !game || !filmOf(place.hand);
  byId("lobby").querySelector("h2").focus();
}

/** A game that has ended is shown only if the address names it. */
async function arrive() {
  const named = new URL(location).searchParams.get("game");
  if (!named && !setting.current) return playAgain();
  showWaiting("Finding your game…");
  try {
    const found = await fetchGame(encodeURIComponent(named || setting.current));
    if (named || !found.ending) takeUp(found);
    else playAgain();
  } catch (error) {
    writeAddress(null);
    showLobby();
    showTrouble(error.message);
  }
}
