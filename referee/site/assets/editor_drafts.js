// One entry's drafts in this browser: the current one, which its tabs share, and those set aside.
//
// A draft is `{text, name, after, changed, at}`. `after` is the id of the newest upload that its
// writer knows of, and `changed` says that the site has no copy of the text.

const MOST_SET_ASIDE = 20;

function draftStore(owner, onOtherTab) {
  const [currentKey, asideKey] = ["draft", "drafts set aside"].map((one) => `referee ${one} ${owner}`);

  // A browser may forbid storage, or have no room left.
  function read(key) {
    try {
      return JSON.parse(localStorage.getItem(key));
    } catch {
      return null;
    }
  }

  function write(key, value) {
    try {
      if (value === null) localStorage.removeItem(key);
      else localStorage.setItem(key, JSON.stringify(value));
      return true;
    } catch {
      return false;
    }
  }

  let seen = read(currentKey);
  addEventListener("storage", ({ key }) => {
    if (key === currentKey) onOtherTab((seen = read(currentKey)));
  });

  const store = {
    current: () => seen,
    aside: () => read(asideKey) ?? [],

    /** This and `save` return whether the draft is now safe. */
    setAside(draft) {
      if (!draft?.changed) return true;
      const others = store.aside().filter(({ text }) => text !== draft.text);
      return write(asideKey, [draft, ...others].slice(0, MOST_SET_ASIDE));
    },

    save(draft) {
      const stored = read(currentKey);
      // A tab that was asleep has not heard what another one wrote.
      if (stored?.text !== seen?.text) store.setAside(stored);
      const saved = write(currentKey, draft);
      if (saved) seen = draft;
      return saved;
    },

    clear() {
      for (const key of [asideKey, currentKey]) write(key, null);
    },
  };
  return store;
}
