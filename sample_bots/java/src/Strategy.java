import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Keeps wild cards for last, plays high from its longest suit, and names its longest suit. */
final class Strategy {
    private static final String RANKS = "A23456789TJQK";

    /** Returns one of the turn's "legal". This is the method to edit, and println is safe in it. */
    static String choose(Message hello, Message turn) {
        String wild = hello.map("rules").string("wild");
        if (turn.has("countdown")) {
            int count = turn.integers("countdown").get(hello.integer("seat"));
            wild = RANKS.substring(count - 1, count);
        }
        var suits = new ArrayList<Character>();
        for (String card : turn.strings("hand")) {
            if (!card.substring(0, 1).equals(wild)) {
                suits.add(card.charAt(1));
            }
        }

        // Of equal moves this takes the first, which is the one that calls "last card".
        List<String> legal = turn.strings("legal");
        String best = legal.get(0);
        for (String move : legal) {
            if (merit(move, suits) > merit(best, suits)) {
                best = move;
            }
        }
        return best;
    }

    private static int merit(String move, List<Character> suits) {
        if (move.equals("draw") || move.equals("pass")) {
            return 0;
        }
        int colon = move.indexOf(':');
        if (colon >= 0) { // a wild card, or the dealer naming a suit
            return 1 + Collections.frequency(suits, move.charAt(colon + 1));
        }
        return 100 * Collections.frequency(suits, move.charAt(1)) + RANKS.indexOf(move.charAt(0));
    }
}
