# frozen_string_literal: true

# Speaks the protocol for a Ruby bot. You need not edit this file.

require "json"

module Referee
  # A card is a string such as "KD", and a move is one such as "KD", "8C:H" or "draw".
  module Cards
    RANKS = "A23456789TJQK"
    SUITS = "CDHS"
    JOKERS = "WF"

    module_function

    def rank_of(card)
      card[0]
    end

    def suit_of(card)
      card[1]
    end

    # The card that a move plays, or nil.
    def card_of(move)
      move[0, 2] if SUITS.include?(move[1])
    end

    # The suit that a move names, or nil.
    def named_suit(move)
      colon = move.index(":")
      move[colon + 1] if colon
    end
  end

  # Everything that your seat knows at one decision. A hash has the protocol's keys, as symbols.
  class View
    include Cards

    # The events of this hand, starting with its deal.
    attr_reader :history
    # Seeded for this match, so that a tournament can be repeated.
    attr_reader :random

    def initialize(hello, turn, history, random)
      @asked = now_ms
      @hello = hello
      @turn = turn
      @history = history
      @random = random
    end

    %i[seat players seed series rules limits].each { |key| define_method(key) { @hello[key] } }
    %i[hand top suit counts stock legal bank_left_ms events countdown].each do |key|
      define_method(key) { @turn[key] }
    end
    { drawn: 0, owed: 0, direction: 1 }.each do |key, usual|
      define_method(key) { @turn.fetch(key, usual) }
    end

    # Your parameters by name. It is empty if you have none.
    def params
      @hello.fetch(:params, {})
    end

    # The rank that is wild for you now, or "" if none is.
    def wild
      countdown ? RANKS[countdown[seat] - 1] : rules[:wild]
    end

    def wild?(card)
      rank = rank_of(card)
      rank == wild || JOKERS.include?(rank)
    end

    # The discard pile, with the top card last.
    def discards
      history.each_with_object([]) do |event, pile|
        case event[:kind]
        when "deal" then pile << event[:starter]
        when "play" then pile << event[:card]
        when "reshuffle" then pile.replace(pile.last(1))
        end
      end
    end

    # The cards in the stock and in other seats' hands, sorted.
    def unseen
      cards = full_deck
      (hand + discards).each { |card| cards.delete_at(cards.index(card)) }
      cards
    end

    # What is left of this move's time. Below 0, you are spending your bank.
    def time_left_ms
      limits[:move_ms] - (now_ms - @asked)
    end

    private

    def now_ms
      Process.clock_gettime(Process::CLOCK_MONOTONIC, :float_millisecond)
    end

    def full_deck
      suits = SUITS.chars
      cards = (RANKS.chars & rules[:ranks].chars).flat_map do |rank|
        copies = rules[:single_ranks].include?(rank) ? 1 : rules[:decks]
        suits.flat_map { |suit| Array.new(copies) { rank + suit } }
      end
      cards += suits.first(rules[:jokers]).map { |suit| "W#{suit}" }
      cards + suits.first(rules[:draw_four_jokers]).map { |suit| "F#{suit}" }
    end
  end

  # Plays until the referee says goodbye, giving the block a View for each move.
  # With reuse, the referee may keep this process for another match.
  def self.run(reuse: false)
    hello = history = random = nil
    while (line = STDIN.gets)
      message = JSON.parse(line, symbolize_names: true)
      case message[:type]
      when "hello"
        hello = message
        history = []
        random = Random.new(hello[:seed])
        reply(type: "ready", reuse: reuse)
      when "turn"
        events = message[:events]
        deal = events.rindex { |event| event[:kind] == "deal" }
        history = deal ? events.drop(deal) : history + events
        reply(id: message[:id], move: yield(View.new(hello, message, history.dup, random)))
      when "bye"
        break unless message[:reuse]
      end
    end
  end

  def self.reply(message)
    REPLIES.write("#{JSON.generate(message)}\n")
  end
  private_class_method :reply

  # Stdout is for replies, so whatever the bot prints from here on goes to its log.
  REPLIES = STDOUT.dup
  private_constant :REPLIES
  REPLIES.sync = true
  REPLIES.write("\n") # ends anything half printed before this file was loaded
  STDOUT.reopen(STDERR)
  STDOUT.sync = true
end
