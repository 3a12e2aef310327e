// Keeps wild cards for last, plays high from its longest suit, and names its longest suit.

using System;
using System.Collections.Generic;
using System.Linq;
using Referee;

class Bot
{
    // Returns one of view.Legal. This is the method to edit, and Console.WriteLine is safe in it.
    // You can also ask for view.Top, view.Counts, view.History, view.Unseen() and view.TimeLeftMs.
    static string Choose(View view)
    {
        // Of equal moves this takes the first, which is the one that calls "last card".
        return view.Legal.OrderByDescending(move => Merit(view, move)).First();
    }

    // The first number counts most, and the second breaks ties.
    static (int, double) Merit(View view, string move)
    {
        if (Cards.NamedSuit(move) is char named) // a wild card, or the dealer naming a suit
            return (1, Held(view, named));
        if (Cards.CardOf(move) is string card)
        {
            double suitWeight = view.Param("suit_weight", 13.0); // 13 unless it is set
            int rank = Cards.Ranks.IndexOf(Cards.RankOf(card));
            return (2, suitWeight * Held(view, Cards.SuitOf(card)) + rank);
        }
        return (0, 0); // draw or pass
    }

    static int Held(View view, char suit) =>
        view.Hand.Count(card => Cards.SuitOf(card) == suit && !view.IsWild(card));

    // reuse promises that Choose keeps nothing from one match to the next.
    static void Main() => Runner.Run(Choose, reuse: true);
}
