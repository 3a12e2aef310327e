import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Speaks the referee's protocol. Your bot's play is in the other file; this needs no edits. */
public final class Referee {
    // A card is a rank and then a suit, such as "5D". Jokers have the ranks W and F.
    public static final String RANKS = "A23456789TJQK";
    public static final String SUITS = "CDHS";

    /** For run: promises that the bot carries nothing from one match to the next. */
    public static final boolean REUSE = true;

    // Ranks and suits are asked for so often that each is made only once.
    private static final String[] LETTERS = new String[128];

    static {
        for (char letter = 0; letter < LETTERS.length; letter++) {
            LETTERS[letter] = String.valueOf(letter).intern();
        }
    }

    private Referee() {}

    private static String letter(String text, int index) {
        return LETTERS[text.charAt(index)];
    }

    public static String rankOf(String card) {
        return letter(card, 0);
    }

    public static String suitOf(String card) {
        return letter(card, 1);
    }

    /** The card that a move plays, or null if it plays none. */
    public static String cardOf(String move) {
        boolean none = move.equals("draw") || move.equals("pass") || move.startsWith("suit:");
        return none ? null : move.substring(0, 2);
    }

    /** The suit that a move names, or null if it names none. */
    public static String namedSuit(String move) {
        int colon = move.indexOf(':');
        return colon < 0 ? null : letter(move, colon + 1);
    }

    /** What a seat knows at its turn. Here and in events, lists of numbers are by seat. */
    public static final class View extends Message {
        public final int seat;
        public final int players;
        public final int seed;
        public final int series;
        public final Rules rules;
        public final Limits limits;

        public final int id;
        public final List<String> hand;
        public final String top;
        public final String suit;
        public final List<Integer> counts;
        public final int stock;
        public final List<String> legal;
        public final int bankLeftMs;
        public final List<Event> events = new ArrayList<>();
        public final int drawn; // cards drawn so far in this turn
        public final int owed;
        public final int direction; // 1 up the seats, and -1 down
        public final List<Integer> countdown; // null except in Countdown

        /** True at the first turn of each match. */
        public final boolean newMatch;

        private final Match match;
        private final long asked = System.nanoTime();

        private View(Match match, Fields turn) {
            super(turn);
            this.match = match;
            seat = match.hello.integer("seat");
            players = match.hello.integer("players");
            seed = match.hello.integer("seed");
            series = match.hello.integer("series");
            rules = match.rules;
            limits = match.limits;
            newMatch = !match.begun;

            id = turn.integer("id");
            hand = turn.list("hand");
            top = turn.string("top");
            suit = turn.string("suit");
            counts = turn.list("counts");
            stock = turn.integer("stock");
            legal = turn.list("legal");
            bankLeftMs = turn.integer("bank_left_ms");
            for (Fields event : turn.<Fields>list("events")) {
                events.add(new Event(event));
            }
            drawn = turn.integer("drawn");
            owed = turn.integer("owed");
            direction = turn.integer("direction") < 0 ? -1 : 1;
            countdown = turn.list("countdown");
        }

        /** Whether the card is wild for this seat now. */
        public boolean isWild(String card) {
            String wild = countdown == null ? rules.wild : letter(RANKS, countdown.get(seat) - 1);
            String rank = rankOf(card);
            return rank.equals(wild) || rank.equals("W") || rank.equals("F");
        }

        /** The cards in the stock and in other seats' hands, sorted. */
        public List<String> unseen() {
            List<String> cards = rules.deck();
            for (List<String> pile : List.of(hand, match.discards)) {
                for (String card : pile) {
                    cards.remove(card);
                }
            }
            return cards;
        }

        /** What is left of this move's time. Below 0, you are spending your bank. */
        public double timeLeftMs() {
            return limits.moveMs - (System.nanoTime() - asked) / 1e6;
        }

        /** A parameter from bot.toml, or the fallback if there is none of that name. */
        public double param(String name, double fallback) {
            Object value = match.params.get(name);
            return value == null ? fallback : ((Number) value).doubleValue();
        }

        public boolean param(String name, boolean fallback) {
            return (Boolean) match.params.getOrDefault(name, fallback);
        }

        public String param(String name, String fallback) {
            return (String) match.params.getOrDefault(name, fallback);
        }
    }

    /** The options at this table. A rank is "" where no rank has that effect. */
    public static final class Rules extends Message {
        public final String preset;
        public final int handSize;
        public final int decks;
        public final String wildStarter;
        public final int drawLimit;
        public final boolean playAfterDraw;
        public final String voluntaryDraw;
        public final String emptyStock;
        public final int lastCardDraw;
        public final String scoring;
        public final int hands;
        public final int target;
        public final int maxMoves;
        public final String wild;
        public final String skip;
        public final String reverse;
        public final String drawTwo;
        public final boolean stackDraws;
        public final String ranks;
        public final Map<String, Integer> values;
        public final boolean countdown;
        public final Map<String, Integer> cardValues;
        public final int jokers;
        public final int drawFourJokers;
        public final String singleRanks;
        public final boolean playDrawnOnly;
        public final boolean reverseSkips;
        public final boolean burySpecials;

        private Rules(Fields from) {
            super(from);
            preset = from.string("preset");
            handSize = from.integer("hand_size");
            decks = from.integer("decks");
            wildStarter = from.string("wild_starter");
            drawLimit = from.integer("draw_limit");
            playAfterDraw = from.flag("play_after_draw");
            voluntaryDraw = from.string("voluntary_draw");
            emptyStock = from.string("empty_stock");
            lastCardDraw = from.integer("last_card_draw");
            scoring = from.string("scoring");
            hands = from.integer("hands");
            target = from.integer("target");
            maxMoves = from.integer("max_moves");
            wild = from.string("wild");
            skip = from.string("skip");
            reverse = from.string("reverse");
            drawTwo = from.string("draw_two");
            stackDraws = from.flag("stack_draws");
            ranks = from.string("ranks");
            values = from.table("values");
            countdown = from.flag("countdown");
            cardValues = from.table("card_values");
            jokers = from.integer("jokers");
            drawFourJokers = from.integer("draw_four_jokers");
            singleRanks = from.string("single_ranks");
            playDrawnOnly = from.flag("play_drawn_only");
            reverseSkips = from.flag("reverse_skips");
            burySpecials = from.flag("bury_specials");
        }

        /** Every card in play, sorted. */
        public List<String> deck() {
            var cards = new ArrayList<String>();
            for (String rank : RANKS.split("")) {
                if (ranks.contains(rank)) {
                    add(cards, rank, 4, singleRanks.contains(rank) ? 1 : decks);
                }
            }
            add(cards, "W", jokers, 1);
            add(cards, "F", drawFourJokers, 1);
            return cards;
        }

        private static void add(List<String> cards, String rank, int suits, int copies) {
            for (int suit = 0; suit < suits; suit++) {
                cards.addAll(Collections.nCopies(copies, rank.concat(letter(SUITS, suit))));
            }
        }
    }

    /** What a bot may use. */
    public static final class Limits extends Message {
        public final int moveMs;
        public final int bankMs;
        public final int startMs;
        public final int buildMs;
        public final int memoryMb;
        public final int faultPenalty;
        public final int faultsPerMatch;
        public final int processes;
        public final int scratchMb;
        public final int buildMb;

        private Limits(Fields from) {
            super(from);
            moveMs = from.integer("move_ms");
            bankMs = from.integer("bank_ms");
            startMs = from.integer("start_ms");
            buildMs = from.integer("build_ms");
            memoryMb = from.integer("memory_mb");
            faultPenalty = from.integer("fault_penalty");
            faultsPerMatch = from.integer("faults_per_match");
            processes = from.integer("processes");
            scratchMb = from.integer("scratch_mb");
            buildMb = from.integer("build_mb");
        }
    }

    /** The keys of every kind of event. Those that its kind lacks are null, 0 or false. */
    public static final class Event extends Message {
        public final String kind;
        public final int seat;
        public final String card;
        public final String suit;
        public final boolean called;
        public final String why;
        public final int number;
        public final int dealer;
        public final List<String> cards;
        public final String starter;
        public final List<String> buried;
        public final List<Integer> totals;
        public final String ending;
        public final Integer winner; // null if nobody won
        public final List<Integer> penalties;
        public final List<Integer> scores;

        private Event(Fields from) {
            super(from);
            kind = from.string("kind");
            seat = from.integer("seat");
            card = from.string("card");
            suit = from.string("suit");
            called = from.flag("called");
            why = from.string("why");
            number = from.integer("number");
            dealer = from.integer("dealer");
            cards = from.list("cards");
            starter = from.string("starter");
            buried = from.list("buried");
            totals = from.list("totals");
            ending = from.string("ending");
            winner = from.get("winner", Integer.class);
            penalties = from.list("penalties");
            scores = from.list("scores");
        }
    }

    /** Prints as it was sent. */
    private static class Message {
        private final Fields sent;

        Message(Fields sent) {
            this.sent = sent;
        }

        @Override
        public String toString() {
            return sent.toString();
        }
    }

    /** A bot's play: it returns one of view.legal. */
    public interface Strategy {
        String choose(View view) throws Exception;
    }

    /** Plays one match, and calls the strategy at each turn. */
    public static void run(Strategy strategy) {
        run(strategy, false);
    }

    /** With REUSE, plays until the referee has no more matches. */
    public static void run(Strategy strategy, boolean reuse) {
        // Stdout is for replies, so whatever the bot prints goes to the log.
        var replies = new FileOutputStream(FileDescriptor.out);
        System.setOut(System.err);
        try {
            converse(strategy, reuse, replies);
        } catch (Exception error) {
            error.printStackTrace();
            System.exit(1);
        }
        System.exit(0); // a thread of the bot's would otherwise keep the process alive
    }

    private static void converse(Strategy strategy, boolean reuse, OutputStream replies)
            throws Exception {
        var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.US_ASCII));
        Match match = null;
        for (String line; (line = input.readLine()) != null; ) {
            if (line.startsWith("{")) {
                throw new IOException("this library needs wire = \"msgpack\" in bot.toml");
            }
            var message = (Fields) new Reader(Base64.getDecoder().decode(line)).read();
            String type = message.string("type");
            if (type.equals("hello")) {
                match = new Match(message);
                new Reply().text("type").text("ready").text("reuse").flag(reuse).send(replies);
            } else if (type.equals("turn")) {
                var view = new View(match, message);
                match.see(view.events);
                String move = strategy.choose(view);
                new Reply().text("id").integer(view.id).text("move").text(move).send(replies);
            } else if (type.equals("bye") && !message.flag("reuse")) {
                return;
            }
        }
    }

    /** What lasts from one turn to the next. Each hello makes a new one. */
    private static final class Match {
        final Fields hello;
        final Rules rules;
        final Limits limits;
        final Map<String, Object> params;
        final List<String> discards = new ArrayList<>();
        boolean begun;

        Match(Fields hello) {
            this.hello = hello;
            rules = new Rules(hello.get("rules", Fields.class));
            limits = new Limits(hello.get("limits", Fields.class));
            params = hello.table("params");
        }

        void see(List<Event> events) {
            begun = true;
            for (Event event : events) {
                if (event.kind.equals("deal")) {
                    discards.clear();
                    discards.add(event.starter);
                } else if (event.kind.equals("play")) {
                    discards.add(event.card);
                } else if (event.kind.equals("reshuffle")) {
                    discards.subList(0, discards.size() - 1).clear();
                }
            }
        }
    }

    /** A map as it was sent. A value of another type, as a later release may send, is ignored. */
    @SuppressWarnings("unchecked")
    private static final class Fields {
        final Map<String, Object> values = new HashMap<>();

        <T> T get(String key, Class<T> type) {
            Object value = values.get(key);
            return value != null && value.getClass() == type ? (T) value : null;
        }

        String string(String key) {
            return get(key, String.class);
        }

        int integer(String key) {
            Integer value = get(key, Integer.class);
            return value == null ? 0 : value;
        }

        boolean flag(String key) {
            return Boolean.TRUE.equals(values.get(key));
        }

        <T> List<T> list(String key) {
            return get(key, ArrayList.class);
        }

        <T> Map<String, T> table(String key) {
            Fields table = get(key, Fields.class);
            return table == null ? Map.of() : (Map<String, T>) table.values;
        }

        @Override
        public String toString() {
            return values.toString();
        }
    }

    /** Reads msgpack, since Java's standard library has no JSON. */
    private static final class Reader {
        private final byte[] bytes;
        private int at;

        Reader(byte[] bytes) {
            this.bytes = bytes;
        }

        Object read() {
            int tag = bytes[at++] & 0xff;
            if (tag < 0x80 || tag >= 0xe0) {
                return (int) (byte) tag;
            } else if (tag < 0x90) {
                return map(tag - 0x80);
            } else if (tag < 0xa0) {
                return list(tag - 0x90);
            } else if (tag < 0xc0) {
                return string(tag - 0xa0);
            }
            switch (tag) {
                case 0xc0:
                    return null;
                case 0xc2: case 0xc3:
                    return tag == 0xc3;
                case 0xcb:
                    return Double.longBitsToDouble(unsigned(8));
                case 0xcc: case 0xcd: case 0xce: case 0xcf:
                    return (int) unsigned(1 << (tag - 0xcc)); // the protocol's integers all fit
                case 0xd0:
                    return (int) (byte) unsigned(1);
                case 0xd1:
                    return (int) (short) unsigned(2);
                case 0xd2: case 0xd3:
                    return (int) unsigned(4 << (tag - 0xd2));
                case 0xd9: case 0xda: case 0xdb:
                    return string((int) unsigned(1 << (tag - 0xd9)));
                case 0xdc: case 0xdd:
                    return list((int) unsigned(2 << (tag - 0xdc)));
                case 0xde: case 0xdf:
                    return map((int) unsigned(2 << (tag - 0xde)));
                default:
                    throw new IllegalArgumentException("the protocol has no msgpack type " + tag);
            }
        }

        private long unsigned(int size) {
            long value = 0;
            for (int i = 0; i < size; i++) {
                value = value << 8 | bytes[at++] & 0xff;
            }
            return value;
        }

        private String string(int size) {
            at += size;
            return new String(bytes, at - size, size, StandardCharsets.ISO_8859_1);
        }

        private List<Object> list(int size) {
            var items = new ArrayList<Object>(size);
            for (int i = 0; i < size; i++) {
                items.add(read());
            }
            return items;
        }

        private Fields map(int size) {
            var fields = new Fields();
            for (int i = 0; i < size; i++) {
                fields.values.put((String) read(), read());
            }
            return fields;
        }
    }

    /** Writes a msgpack map of two keys. */
    private static final class Reply {
        private final ByteArrayOutputStream packed = new ByteArrayOutputStream();

        Reply() {
            packed.write(0x82);
        }

        Reply flag(boolean value) {
            packed.write(value ? 0xc3 : 0xc2);
            return this;
        }

        Reply integer(int value) {
            return head(0xce, value);
        }

        Reply text(String value) {
            if (value == null) {
                packed.write(0xc0); // the referee then says that the move is missing
                return this;
            }
            byte[] bytes = value.getBytes(StandardCharsets.UTF_8);
            head(0xdb, bytes.length);
            packed.writeBytes(bytes);
            return this;
        }

        private Reply head(int tag, int number) {
            packed.write(tag);
            for (int shift = 24; shift >= 0; shift -= 8) {
                packed.write(number >> shift);
            }
            return this;
        }

        void send(OutputStream replies) throws IOException {
            byte[] text = Base64.getEncoder().encode(packed.toByteArray());
            byte[] line = Arrays.copyOf(text, text.length + 1);
            line[text.length] = '\n';
            replies.write(line);
        }
    }
}
