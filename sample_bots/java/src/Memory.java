import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** What the bot keeps from one turn to the next. Each hello makes a new one. */
final class Memory {
    static final String RANKS = "A23456789TJQK";
    static final String JOKERS = "WF";
    private static final List<String> SUITS = List.of("C", "D", "H", "S");

    private final Message hello;
    private final List<String> discards = new ArrayList<>();
    private long asked;

    Memory(Message hello) {
        this.hello = hello;
    }

    /** Takes in a turn as it arrives. */
    void see(Message turn) {
        asked = System.nanoTime();
        for (Message event : turn.maps("events")) {
            String kind = event.string("kind");
            if (kind.equals("deal")) {
                discards.clear();
                discards.add(event.string("starter"));
            } else if (kind.equals("play")) {
                discards.add(event.string("card"));
            } else if (kind.equals("reshuffle")) {
                discards.subList(0, discards.size() - 1).clear();
            }
        }
    }

    /** The cards in the stock and in other seats' hands, sorted. */
    List<String> unseen(Message turn) {
        List<String> cards = fullDeck(hello.map("rules"));
        turn.strings("hand").forEach(cards::remove);
        discards.forEach(cards::remove);
        return cards;
    }

    /** What is left of this move's time. Below 0, you are spending your bank. */
    double timeLeftMs() {
        return hello.map("limits").number("move_ms") - (System.nanoTime() - asked) / 1e6;
    }

    /** Every card in play, sorted. */
    private static List<String> fullDeck(Message rules) {
        var cards = new ArrayList<String>();
        for (String rank : RANKS.split("")) {
            if (rules.string("ranks").contains(rank)) {
                boolean single = rules.string("single_ranks").contains(rank);
                int copies = single ? 1 : rules.integer("decks");
                for (String suit : SUITS) {
                    cards.addAll(Collections.nCopies(copies, rank.concat(suit)));
                }
            }
        }
        for (String suit : SUITS.subList(0, rules.integer("jokers"))) {
            cards.add("W".concat(suit));
        }
        for (String suit : SUITS.subList(0, rules.integer("draw_four_jokers"))) {
            cards.add("F".concat(suit));
        }
        return cards;
    }
}
