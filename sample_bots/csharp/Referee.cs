// Speaks the protocol for a C# bot. You need not edit this file.

using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Text;

namespace Referee
{
    /// A card is a string such as "KD", and a move is one such as "KD", "8C:H" or "draw".
    public static class Cards
    {
        public const string Ranks = "A23456789TJQK";
        public const string Suits = "CDHS";
        public const string Jokers = "WF";

        public static char RankOf(string card) => card[0];
        public static char SuitOf(string card) => card[1];

        /// The card that a move plays, or null.
        public static string CardOf(string move) =>
            Suits.IndexOf(move[1]) < 0 ? null : move.Substring(0, 2);

        /// The suit that a move names, or null.
        public static char? NamedSuit(string move)
        {
            int colon = move.IndexOf(':');
            return colon < 0 ? (char?)null : move[colon + 1];
        }
    }

    /// Everything that your seat knows at one decision.
    public sealed class View
    {
        readonly long asked = Stopwatch.GetTimestamp();
        readonly Map hello, turn;

        internal View(Map hello, Map turn, Event[] events, Event[] history, Random random)
        {
            this.hello = hello;
            this.turn = turn;
            Events = events;
            History = history;
            Random = random;
            Rules = new Rules(hello.Child("rules"));
            Hand = turn.Texts("hand");
            Legal = turn.Texts("legal");
            Countdown = turn.Integers("countdown");
            Wild = Countdown == null ? Rules.Wild : Cards.Ranks[Countdown[Seat] - 1];
        }

        public int Seat => hello.Integer("seat");
        public int Players => hello.Integer("players");
        public int Seed => hello.Integer("seed");
        public int Series => hello.Integer("series");
        public Rules Rules { get; }
        /// Seeded for this match, so that a tournament can be repeated.
        public Random Random { get; }

        public string[] Hand { get; }
        public string[] Legal { get; }
        public string Top => turn.Text("top");
        /// The suit to follow, which after a wild card is the one that was named.
        public char Suit => turn.Text("suit")[0];
        public int[] Counts => turn.Integers("counts");
        public int Stock => turn.Integer("stock");
        public int Drawn => turn.Integer("drawn");
        public int Owed => turn.Integer("owed");
        public int Direction => turn.Has("direction") ? turn.Integer("direction") : 1;
        /// Each seat's count in Countdown, and null in other games.
        public int[] Countdown { get; }
        /// The rank that is wild for you now, or null.
        public char? Wild { get; }
        /// What has happened since your last turn.
        public Event[] Events { get; }
        /// The events of this hand, starting with its deal.
        public Event[] History { get; }

        public int BankLeftMs => turn.Integer("bank_left_ms");
        /// What is left of this move's time. Below 0, you are spending your bank.
        public double TimeLeftMs =>
            Limit("move_ms") - (Stopwatch.GetTimestamp() - asked) * 1000.0 / Stopwatch.Frequency;

        /// A limit by its name in the protocol, such as "memory_mb".
        public int Limit(string name) => hello.Child("limits").Integer(name);

        /// A parameter from bot.toml, or the fallback if there is none.
        public double Param(string name, double fallback) =>
            Convert.ToDouble(Given(name) ?? fallback);
        public bool Param(string name, bool fallback) => (bool)(Given(name) ?? fallback);
        public string Param(string name, string fallback) => (string)(Given(name) ?? fallback);

        object Given(string name) => hello.Child("params")?[name];

        public bool IsWild(string card) => card[0] == Wild || Cards.Jokers.IndexOf(card[0]) >= 0;

        /// The discard pile, with the top card last.
        public List<string> Discards()
        {
            var pile = new List<string>();
            foreach (Event seen in History)
            {
                if (seen.Kind == "deal")
                    pile.Add(seen.Starter);
                else if (seen.Kind == "play")
                    pile.Add(seen.Card);
                else if (seen.Kind == "reshuffle")
                    pile.RemoveRange(0, pile.Count - 1);
            }
            return pile;
        }

        /// The cards in the stock and in other seats' hands, sorted.
        public List<string> Unseen()
        {
            List<string> cards = Rules.Deck();
            foreach (string card in Hand)
                cards.Remove(card);
            foreach (string card in Discards())
                cards.Remove(card);
            return cards;
        }
    }

    /// The options at this table. A rank is null if no rank has that role.
    public sealed class Rules
    {
        readonly Map map;

        internal Rules(Map map)
        {
            this.map = map;
        }

        public string Preset => map.Text("preset");
        public int HandSize => map.Integer("hand_size");
        public int Decks => map.Integer("decks");
        public string WildStarter => map.Text("wild_starter");
        public int DrawLimit => map.Integer("draw_limit");
        public bool PlayAfterDraw => map.Flag("play_after_draw");
        public string VoluntaryDraw => map.Text("voluntary_draw");
        public string EmptyStock => map.Text("empty_stock");
        public int LastCardDraw => map.Integer("last_card_draw");
        public string Scoring => map.Text("scoring");
        public int Hands => map.Integer("hands");
        public int Target => map.Integer("target");
        public int MaxMoves => map.Integer("max_moves");
        public char? Wild => map.Letter("wild");
        public char? Skip => map.Letter("skip");
        public char? Reverse => map.Letter("reverse");
        public char? DrawTwo => map.Letter("draw_two");
        public bool StackDraws => map.Flag("stack_draws");
        public string Ranks => map.Text("ranks");
        public bool Countdown => map.Flag("countdown");
        public int Jokers => map.Integer("jokers");
        public int DrawFourJokers => map.Integer("draw_four_jokers");
        public string SingleRanks => map.Text("single_ranks");
        public bool PlayDrawnOnly => map.Flag("play_drawn_only");
        public bool ReverseSkips => map.Flag("reverse_skips");
        public bool BurySpecials => map.Flag("bury_specials");

        /// What a card costs if you are left with it.
        public int ValueOf(string card) => map.Child("card_values").Integer(card.Substring(0, 1));

        /// Every card in play, sorted.
        public List<string> Deck()
        {
            var cards = new List<string>();
            foreach (char rank in Cards.Ranks)
            {
                if (Ranks.IndexOf(rank) < 0)
                    continue;
                int copies = SingleRanks.IndexOf(rank) < 0 ? Decks : 1;
                foreach (char suit in Cards.Suits)
                    for (int copy = 0; copy < copies; copy++)
                        cards.Add(new string(new[] { rank, suit }));
            }
            foreach (char suit in Cards.Suits.Substring(0, Jokers))
                cards.Add("W" + suit);
            foreach (char suit in Cards.Suits.Substring(0, DrawFourJokers))
                cards.Add("F" + suit);
            return cards;
        }
    }

    /// Something that happened. What does not apply to its Kind is null, 0 or false.
    public sealed class Event
    {
        readonly Map map;

        internal Event(Map map)
        {
            this.map = map;
        }

        /// "deal", "play", "draw", "pass", "skip", "suit", "reshuffle" or "end".
        public string Kind => map.Text("kind");
        public int Seat => map.Integer("seat");
        public string Card => map.Text("card");
        public char? Suit => map.Letter("suit");
        public bool Called => map.Flag("called");
        public string Why => map.Text("why");

        public int Number => map.Integer("number");
        public int Dealer => map.Integer("dealer");
        public string[] Cards => map.Texts("cards");
        public string Starter => map.Text("starter");
        public string[] Buried => map.Texts("buried");
        public int[] Totals => map.Integers("totals");

        public string Ending => map.Text("ending");
        public int? Winner => map.Has("winner") ? map.Integer("winner") : (int?)null;
        public int[] Penalties => map.Integers("penalties");
        public int[] Scores => map.Integers("scores");
    }

    public static class Runner
    {
        /// Plays until the referee says goodbye, calling choose for each move.
        /// With reuse, the referee may keep this process for another match.
        public static void Run(Func<View, string> choose, bool reuse = false)
        {
            // Stdout is for replies, so whatever the bot prints from here on goes to its log.
            var replies = new Writer(Console.OpenStandardOutput());
            // With no locale set, Mono's own writer would print a suit's symbol as "?".
            Console.SetError(new StreamWriter(Console.OpenStandardError()) { AutoFlush = true });
            Console.SetOut(Console.Error);

            var input = new StreamReader(Console.OpenStandardInput());
            var history = new List<Event>();
            Map hello = null;
            Random random = null;
            for (string line; (line = input.ReadLine()) != null;)
            {
                var message = (Map)new Reader(Convert.FromBase64String(line)).Read();
                switch (message.Text("type"))
                {
                    case "hello":
                        hello = message;
                        history.Clear();
                        random = new Random(hello.Integer("seed"));
                        replies.Ready(reuse);
                        break;
                    case "turn":
                        Event[] events = Remember(message, history);
                        var view = new View(hello, message, events, history.ToArray(), random);
                        replies.Move(message.Integer("id"), choose(view));
                        break;
                    case "bye":
                        if (!message.Flag("reuse"))
                            return;
                        break;
                }
            }
        }

        /// Brings the hand's history up to this turn, and returns the turn's events.
        static Event[] Remember(Map turn, List<Event> history)
        {
            Event[] events = Array.ConvertAll((object[])turn["events"], map => new Event((Map)map));
            foreach (Event seen in events)
            {
                if (seen.Kind == "deal")
                    history.Clear();
                history.Add(seen);
            }
            return events;
        }
    }

    /// One of the protocol's maps. A key that is absent reads as null, 0 or false.
    sealed class Map : Dictionary<string, object>
    {
        public Map(int size) : base(size) { }

        public new object this[string key] => TryGetValue(key, out object value) ? value : null;

        public bool Has(string key) => this[key] != null;
        public bool Flag(string key) => Has(key) && (bool)this[key];
        public int Integer(string key) => Convert.ToInt32(this[key]);
        public string Text(string key) => (string)this[key];
        public char? Letter(string key) =>
            string.IsNullOrEmpty(Text(key)) ? (char?)null : Text(key)[0];
        public Map Child(string key) => (Map)this[key];
        public string[] Texts(string key) =>
            Has(key) ? Array.ConvertAll((object[])this[key], item => (string)item) : null;
        public int[] Integers(string key) =>
            Has(key) ? Array.ConvertAll((object[])this[key], item => Convert.ToInt32(item)) : null;
    }

    /// Reads the part of msgpack that the referee writes.
    sealed class Reader
    {
        readonly byte[] bytes;
        int at;

        public Reader(byte[] bytes)
        {
            this.bytes = bytes;
        }

        public object Read()
        {
            byte tag = bytes[at++];
            if (tag < 0x80 || tag >= 0xe0) return (long)(sbyte)tag;
            if (tag < 0x90) return ReadMap(tag - 0x80);
            if (tag < 0xa0) return ReadList(tag - 0x90);
            if (tag < 0xc0) return ReadText(tag - 0xa0);
            switch (tag)
            {
                case 0xc0: return null;
                case 0xc2: return false;
                case 0xc3: return true;
                case 0xcb: return BitConverter.Int64BitsToDouble(ReadBits(8));
                case 0xcc: case 0xcd: case 0xce: case 0xcf: return ReadBits(1 << (tag - 0xcc));
                case 0xd0: return (long)(sbyte)ReadBits(1);
                case 0xd1: return (long)(short)ReadBits(2);
                case 0xd2: return (long)(int)ReadBits(4);
                case 0xd3: return ReadBits(8);
                case 0xd9: case 0xda: case 0xdb: return ReadText((int)ReadBits(1 << (tag - 0xd9)));
                case 0xdc: case 0xdd: return ReadList((int)ReadBits(2 << (tag - 0xdc)));
                case 0xde: case 0xdf: return ReadMap((int)ReadBits(2 << (tag - 0xde)));
                default: throw new InvalidDataException($"unexpected msgpack tag {tag:x}");
            }
        }

        long ReadBits(int size)
        {
            long bits = 0;
            for (int n = 0; n < size; n++)
                bits = bits << 8 | bytes[at++];
            return bits;
        }

        string ReadText(int size)
        {
            at += size;
            return Encoding.UTF8.GetString(bytes, at - size, size);
        }

        object[] ReadList(int size)
        {
            var items = new object[size];
            for (int n = 0; n < size; n++)
                items[n] = Read();
            return items;
        }

        Map ReadMap(int size)
        {
            var map = new Map(size);
            for (int n = 0; n < size; n++)
                map.Add((string)Read(), Read());
            return map;
        }
    }

    /// Writes the two replies, each as a line of msgpack in base64.
    sealed class Writer
    {
        readonly Stream output;
        readonly MemoryStream packed = new MemoryStream();

        public Writer(Stream output)
        {
            this.output = output;
            output.WriteByte((byte)'\n'); // ends anything half printed before Run was called
        }

        public void Ready(bool reuse)
        {
            packed.WriteByte(0x82);
            Pack("type");
            Pack("ready");
            Pack("reuse");
            packed.WriteByte(reuse ? (byte)0xc3 : (byte)0xc2);
            Send();
        }

        public void Move(int id, string move)
        {
            packed.WriteByte(0x82);
            Pack("id");
            Pack(0xd2, id);
            Pack("move");
            if (move == null)
                packed.WriteByte(0xc0);
            else
                Pack(move);
            Send();
        }

        void Pack(byte tag, int number)
        {
            packed.WriteByte(tag);
            for (int shift = 24; shift >= 0; shift -= 8)
                packed.WriteByte((byte)(number >> shift));
        }

        void Pack(string text)
        {
            byte[] bytes = Encoding.UTF8.GetBytes(text);
            Pack(0xdb, bytes.Length);
            packed.Write(bytes, 0, bytes.Length);
        }

        void Send()
        {
            byte[] line = Encoding.UTF8.GetBytes(Convert.ToBase64String(packed.ToArray()) + "\n");
            output.Write(line, 0, line.Length);
            output.Flush();
            packed.SetLength(0);
        }
    }
}
