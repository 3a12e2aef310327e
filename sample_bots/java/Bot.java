/** Keeps wild cards for last, plays high from its longest suit, and names its longest suit. */
public class Bot {
    /**
     * Returns one of view.legal. This is the method to edit, and println is safe in it.
     * You can also ask for view.unseen() and view.timeLeftMs().
     */
    static String choose(Referee.View view) {
        // Of equal moves this takes the first, which is the one that calls "last card".
        String best = view.legal.get(0);
        for (String move : view.legal) {
            if (merit(view, move) > merit(view, best)) {
                best = move;
            }
        }
        return best;
    }

    static double merit(Referee.View view, String move) {
        String named = Referee.namedSuit(move);
        if (named != null) { // a wild card, or the dealer naming a suit
            return held(view, named) - 500;
        }
        String card = Referee.cardOf(move);
        if (card == null) { // draw or pass
            return -1000;
        }
        double suitWeight = view.param("suit_weight", 13.0); // 13 unless it is set
        int rank = Referee.RANKS.indexOf(Referee.rankOf(card));
        return suitWeight * held(view, Referee.suitOf(card)) + rank;
    }

    /** How many cards of the suit are in the hand, leaving out wild ones. */
    static int held(Referee.View view, String suit) {
        int count = 0;
        for (String card : view.hand) {
            if (Referee.suitOf(card).equals(suit) && !view.isWild(card)) {
                count++;
            }
        }
        return count;
    }

    public static void main(String[] args) {
        // REUSE lets one process play many matches. Reset static fields when view.newMatch is true.
        Referee.run(Bot::choose, Referee.REUSE);
    }
}
