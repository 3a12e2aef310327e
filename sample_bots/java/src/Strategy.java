import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Keeps wild cards for last, plays high from its longest suit, and names its longest suit. */
final class Strategy {
    /**
     * Returns one of the turn's "legal". This is the method to edit, and println is safe in it.
     * You can also ask for memory.unseen(turn) and memory.timeLeftMs().
     */
    static String choose(Message hello, Message turn, Memory memory) {
        double suitWeight = hello.param("suit_weight", 13); // see bot.toml
        String wild = hello.map("rules").string("wild");
        if (turn.has("countdown")) {
            int count = turn.integers("countdown").get(hello.integer("seat"));
            wild = Memory.RANKS.substring(count - 1, count);
        }
        var suits = new ArrayList<Character>();
        for (String card : turn.strings("hand")) {
            String rank = card.substring(0, 1);
            if (!rank.equals(wild) && !Memory.JOKERS.contains(rank)) {
                suits.add(card.charAt(1));
            }
        }

        // Of equal moves this takes the first, which is the one that calls "last card".
        List<String> legal = turn.strings("legal");
        String best = legal.get(0);
        for (String move : legal) {
            if (merit(move, suits, suitWeight) > merit(best, suits, suitWeight)) {
                best = move;
            }
        }
        return best;
    }

    private static double merit(String move, List<Character> suits, double suitWeight) {
        if (move.equals("draw") || move.equals("pass")) {
            return -1000;
        }
        int colon = move.indexOf(':');
        if (colon >= 0) { // a wild card, or the dealer naming a suit
            return Collections.frequency(suits, move.charAt(colon + 1)) - 500;
        }
        int held = Collections.frequency(suits, move.charAt(1));
        return suitWeight * held + Memory.RANKS.indexOf(move.charAt(0));
    }
}
