# Keeps wild cards for last, plays high from its longest suit, and names its longest suit.

require_relative "referee"
include Referee::Cards

# Returns one of view.legal. This is the method to edit, and puts is safe in it.
# You can also ask for view.top, view.counts, view.history, view.unseen and view.time_left_ms.
def choose(view)
  suits = view.hand.reject { |card| view.wild?(card) }.map { |card| suit_of(card) }
  suit_weight = view.params.fetch(:suit_weight, 13.0) # 13 unless it is set

  # Of equal moves max_by takes the first, which is the one that calls "last card".
  view.legal.max_by do |move|
    if (named = named_suit(move)) # a wild card, or the dealer naming a suit
      [1, suits.count(named)]
    elsif (card = card_of(move))
      [2, suit_weight * suits.count(suit_of(card)) + RANKS.index(rank_of(card))]
    else # draw or pass
      [0, 0]
    end
  end
end

# reuse promises that choose keeps nothing from one match to the next.
Referee.run(reuse: true) { |view| choose(view) }
