-- An error in the bot shows only after this file is compiled, so it is not optimised.
-- Without the second flag, GHC would then optimise the bot's own file less well too.
{-# OPTIONS_GHC -O0 -fno-ignore-interface-pragmas #-}

-- | Speaks the protocol for a Haskell bot. You need not edit this file.
module Referee
  ( -- * Playing
    run, Reuse (..),
    -- * What your seat knows
    View, Event (..), seat, players, seed, series, hand, legal, top, suitToFollow, counts, stock,
    drawn, owed, direction, countdown, wild, isWild, events, history, discards, unseen,
    bankLeftMs, timeLeftMs,
    -- * Parameters, rules and limits
    numberParam, flagParam, textParam, numberRule, flagRule, textRule, valueOf, limit,
    -- * Cards and moves
    Card, Move, Rank, Suit, Seat, allRanks, allSuits, rankOf, suitOf, cardOf, namedSuit,
  )
where

import Control.Monad (unless, when)
import Data.Bits (unsafeShiftL, unsafeShiftR, (.&.), (.|.))
import qualified Data.ByteString as Bytes
import qualified Data.ByteString.Char8 as Chars
import Data.ByteString.Unsafe (unsafeIndex)
import Data.List (foldl', (\\))
import Data.Maybe (fromMaybe, listToMaybe, mapMaybe)
import GHC.Clock (getMonotonicTime)
import GHC.Float (castWord64ToDouble)
import GHC.IO.Handle (hDuplicate, hDuplicateTo)
import System.IO

-- Cards and moves

-- | Such as "KD".
type Card = String

-- | Such as "KD", "8C:H" or "draw".
type Move = String

type Rank = Char

type Suit = Char

type Seat = Int

allRanks :: [Rank]
allRanks = "A23456789TJQK"

allSuits :: [Suit]
allSuits = "CDHS"

rankOf :: Card -> Rank
rankOf = head

suitOf :: Card -> Suit
suitOf = (!! 1)

-- | The card that a move plays.
cardOf :: Move -> Maybe Card
cardOf move = if suitOf move `elem` allSuits then Just (take 2 move) else Nothing

-- | The suit that a move names.
namedSuit :: Move -> Maybe Suit
namedSuit = listToMaybe . drop 1 . dropWhile (/= ':')

-- What your seat knows

-- | Everything that your seat knows at one decision.
data View = View
  { hello :: Value,
    turn :: Value,
    asked :: Double,
    -- | Your cards, sorted.
    hand :: [Card],
    -- | The rank that is wild for you now.
    wild :: Maybe Rank,
    -- | What has happened since your last turn.
    events :: [Event],
    -- | The events of this hand, starting with its deal.
    history :: [Event]
  }

data Event
  = -- | The hand's number, the dealer, your cards, the starter, those buried, and the totals.
    Dealt Int Seat [Card] Card [Card] [Int]
  | -- | With the suit that was named, and whether "last card" was called.
    Played Seat Card (Maybe Suit) Bool
  | -- | With the card if you drew it, and why, unless it was an ordinary draw.
    Drew Seat (Maybe Card) (Maybe String)
  | Passed Seat
  | Skipped Seat
  | Named Seat Suit
  | Reshuffled
  | -- | How the hand ended, its winner, the penalties and the scores.
    Ended String (Maybe Seat) [Int] [Int]
  deriving (Show)

seat, players, seed, series, stock, drawn, owed, direction, bankLeftMs :: View -> Int
seat view = int (hello view ! "seat")
players view = int (hello view ! "players")
seed view = int (hello view ! "seed")
series view = int (hello view ! "series")
stock view = int (turn view ! "stock")
drawn view = maybe 0 int (turn view ? "drawn")
owed view = maybe 0 int (turn view ? "owed")
direction view = maybe 1 int (turn view ? "direction")
bankLeftMs view = int (turn view ! "bank_left_ms")

legal :: View -> [Move]
legal view = list text (turn view ! "legal")

top :: View -> Card
top view = text (turn view ! "top")

-- | After a wild card, this is the suit that was named.
suitToFollow :: View -> Suit
suitToFollow view = letter (turn view ! "suit")

-- | How many cards each seat holds.
counts :: View -> [Int]
counts view = list int (turn view ! "counts")

-- | Each seat's count, in Countdown.
countdown :: View -> Maybe [Int]
countdown view = list int <$> turn view ? "countdown"

isWild :: View -> Card -> Bool
isWild view card = Just (rankOf card) == wild view || rankOf card `elem` "WF"

-- | The discard pile, with the top card last.
discards :: View -> [Card]
discards = reverse . foldl' after [] . history
  where
    after _ (Dealt _ _ _ starter _ _) = [starter]
    after pile (Played _ card _ _) = card : pile
    after pile Reshuffled = take 1 pile
    after pile _ = pile

-- | The cards in the stock and in other seats' hands, sorted.
unseen :: View -> [Card]
unseen view = (plain ++ jokers 'W' "jokers" ++ jokers 'F' "draw_four_jokers") \\ seen
  where
    seen = hand view ++ discards view
    plain = [[rank, suit] | rank <- ranks, suit <- allSuits, _ <- [1 .. copies rank]]
    ranks = filter (`elem` textRule "ranks" view) allRanks
    copies rank = if rank `elem` textRule "single_ranks" view then 1 else numberRule "decks" view
    jokers rank rule = [[rank, suit] | suit <- take (numberRule rule view) allSuits]

-- | What is left of this move's time. Below 0, you are spending your bank.
timeLeftMs :: View -> IO Double
timeLeftMs view = do
  now <- getMonotonicTime
  return (fromIntegral (limit "move_ms" view) - (now - asked view) * 1000)

-- | A parameter from bot.toml, or the fallback if there is none.
numberParam :: String -> Double -> View -> Double
numberParam = param number

flagParam :: String -> Bool -> View -> Bool
flagParam = param flag

textParam :: String -> String -> View -> String
textParam = param text

param :: (Value -> a) -> String -> a -> View -> a
param convert name fallback view = maybe fallback convert (hello view ? "params" >>= (? name))

-- | An option by its name in the protocol, as in `numberRule "decks" view`.
numberRule :: String -> View -> Int
numberRule name view = int (hello view ! "rules" ! name)

flagRule :: String -> View -> Bool
flagRule name view = flag (hello view ! "rules" ! name)

textRule :: String -> View -> String
textRule name view = text (hello view ! "rules" ! name)

-- | What a card costs if you are left with it.
valueOf :: View -> Card -> Int
valueOf view card = int (hello view ! "rules" ! "card_values" ! [rankOf card])

-- | A limit by its name in the protocol, such as "memory_mb".
limit :: String -> View -> Int
limit name view = int (hello view ! "limits" ! name)

-- Playing

-- | With Reuse, the referee may keep this process for another match.
data Reuse = Reuse | NoReuse

-- | Plays until the referee says goodbye, calling the function for each move.
run :: Reuse -> (View -> IO Move) -> IO ()
run reuse choose = do
  -- Stdout is for replies, so whatever the bot prints from here on goes to its log.
  replies <- hDuplicate stdout
  hDuplicateTo stderr stdout
  hPutStr replies "\n" -- ends anything half printed before `run` was called
  mapM_ (\output -> hSetEncoding output utf8 >> hSetBuffering output LineBuffering) [stdout, stderr]
  let send fields = do
        Chars.hPut replies (Chars.pack (toBase64 (packMap fields) ++ "\n"))
        hFlush replies
      listen greeting past = do
        ended <- isEOF
        unless ended $ do
          line <- Chars.getLine
          now <- getMonotonicTime
          let message = fst (unpack (fromBase64 line))
          case text (message ! "type") of
            "hello" -> do
              send [("type", packText "ready"), ("reuse", packReuse reuse)]
              listen message []
            "turn" -> do
              let view = viewOf greeting message now past
              move <- choose view
              send [("id", 0xd2 : packInt (int (message ! "id"))), ("move", packText move)]
              -- Left lazy, the history would keep every earlier turn of the match alive.
              length (history view) `seq` listen greeting (history view)
            "bye" -> when (maybe False flag (message ? "reuse")) (listen greeting past)
            _ -> listen greeting past
  listen Nil []

viewOf :: Value -> Value -> Double -> [Event] -> View
viewOf greeting message now past = view
  where
    view = View greeting message now (list text (message ! "hand")) rank news (since past news)
    news = mapMaybe eventOf (list id (message ! "events"))
    rank = case countdown view of
      Just each -> Just (allRanks !! (each !! seat view - 1))
      Nothing -> listToMaybe (textRule "wild" view)
    since earlier later = case break isDeal later of
      (_, deal : rest) -> since [deal] rest
      _ -> earlier ++ later
    isDeal Dealt {} = True
    isDeal _ = False

-- | Nothing for a kind that a later referee has added.
eventOf :: Value -> Maybe Event
eventOf event = case text (event ! "kind") of
  "play" -> Just (Played who (text (event ! "card")) (letter <$> event ? "suit") called)
  "draw" -> Just (Drew who (text <$> event ? "card") (text <$> event ? "why"))
  "pass" -> Just (Passed who)
  "skip" -> Just (Skipped who)
  "suit" -> Just (Named who (letter (event ! "suit")))
  "reshuffle" -> Just Reshuffled
  "deal" -> Just (dealt (cards "cards") (text (event ! "starter")) (cards "buried") (ints "totals"))
  "end" -> Just (ended (ints "penalties") (ints "scores"))
  _ -> Nothing
  where
    who = int (event ! "seat")
    called = maybe False flag (event ? "called")
    dealt = Dealt (int (event ! "number")) (int (event ! "dealer"))
    ended = Ended (text (event ! "ending")) (int <$> event ? "winner")
    cards key = list text (event ! key)
    ints key = list int (event ! key)

-- The part of msgpack that the protocol uses

data Value
  = Nil
  | Flag Bool
  | Whole Int
  | Fraction Double
  | Text Bytes.ByteString
  | List [Value]
  | Map [(Bytes.ByteString, Value)]

-- | Nothing if the key is absent or nil.
(?) :: Value -> String -> Maybe Value
Map fields ? key = case lookup (Chars.pack key) fields of
  Just Nil -> Nothing
  found -> found
_ ? _ = Nothing

(!) :: Value -> String -> Value
value ! key = fromMaybe (errorWithoutStackTrace ("the referee sent no " ++ show key)) (value ? key)

int :: Value -> Int
int (Whole whole) = whole
int _ = expected "a whole number"

number :: Value -> Double
number (Fraction fraction) = fraction
number (Whole whole) = fromIntegral whole
number _ = expected "a number"

flag :: Value -> Bool
flag (Flag set) = set
flag _ = expected "true or false"

text :: Value -> String
text (Text bytes) = Chars.unpack bytes
text _ = expected "text"

letter :: Value -> Char
letter = head . text

list :: (Value -> a) -> Value -> [a]
list convert (List items) = map convert items
list _ _ = expected "a list"

expected :: String -> a
expected what = errorWithoutStackTrace ("the value that was asked for is not " ++ what)

-- | The first value, and the bytes after it.
unpack :: Bytes.ByteString -> (Value, Bytes.ByteString)
unpack bytes
  | tag < 0x80 = (Whole tag, rest)
  | tag < 0x90 = unpackMap (tag - 0x80) rest
  | tag < 0xa0 = unpackList (tag - 0x90) rest
  | tag < 0xc0 = unpackText (tag - 0xa0) rest
  | tag >= 0xe0 = (Whole (tag - 0x100), rest)
  | tag == 0xc0 = (Nil, rest)
  | tag == 0xc2 || tag == 0xc3 = (Flag (tag == 0xc3), rest)
  | tag == 0xcb = sized 8 ((,) . Fraction . castWord64ToDouble . fromIntegral)
  | tag >= 0xcc && tag <= 0xcf = sized (2 ^ (tag - 0xcc)) ((,) . Whole)
  | tag >= 0xd0 && tag <= 0xd3 = signed (2 ^ (tag - 0xd0))
  | tag >= 0xd9 && tag <= 0xdb = sized (2 ^ (tag - 0xd9)) unpackText
  | tag == 0xdc || tag == 0xdd = sized (2 * 2 ^ (tag - 0xdc)) unpackList
  | tag == 0xde || tag == 0xdf = sized (2 * 2 ^ (tag - 0xde)) unpackMap
  | otherwise = errorWithoutStackTrace ("unexpected msgpack tag " ++ show tag)
  where
    tag = byteAt bytes 0
    rest = Bytes.drop 1 bytes
    sized size next = next (bigEndian (map (byteAt rest) [0 .. size - 1])) (Bytes.drop size rest)
    signed size = sized size (\bits -> (,) (Whole (extend (64 - 8 * size) bits)))
    extend spare bits = (bits `unsafeShiftL` spare) `unsafeShiftR` spare

unpackText, unpackList, unpackMap :: Int -> Bytes.ByteString -> (Value, Bytes.ByteString)
unpackText size bytes = (Text (Bytes.take size bytes), Bytes.drop size bytes)
unpackList size = unpackMany List size []
unpackMap size = unpackMany (Map . pairs) (2 * size) []
  where
    pairs (Text key : value : more) = (key, value) : pairs more
    pairs _ = []

unpackMany :: ([Value] -> Value) -> Int -> [Value] -> Bytes.ByteString -> (Value, Bytes.ByteString)
unpackMany finish 0 found bytes = (finish (reverse found), bytes)
unpackMany finish left found bytes = case unpack bytes of
  (value, rest) -> unpackMany finish (left - 1) (value : found) rest

byteAt :: Bytes.ByteString -> Int -> Int
byteAt bytes at = fromEnum (unsafeIndex bytes at)

bigEndian :: [Int] -> Int
bigEndian = foldl' (\bits byte -> bits * 256 + byte) 0

packMap :: [(String, [Int])] -> [Int]
packMap fields = 0x80 + length fields : concat [packText key ++ value | (key, value) <- fields]

-- | No legal move is outside ASCII, so any other character is sent as a question mark.
packText :: String -> [Int]
packText chars = 0xdb : packInt (length chars) ++ map (fromEnum . ascii) chars
  where
    ascii char = if char > '\DEL' then '?' else char

packInt :: Int -> [Int]
packInt whole = [whole `unsafeShiftR` by .&. 255 | by <- [24, 16, 8, 0]]

packReuse :: Reuse -> [Int]
packReuse Reuse = [0xc3]
packReuse NoReuse = [0xc2]

-- Base64

alphabet :: Bytes.ByteString
alphabet = Chars.pack (['A' .. 'Z'] ++ ['a' .. 'z'] ++ ['0' .. '9'] ++ "+/")

-- | The value of each digit, by its character's code. Padding counts as 0.
digitValues :: Bytes.ByteString
digitValues = Bytes.pack [maybe 0 toEnum (Bytes.elemIndex code alphabet) | code <- [0 .. 255]]

-- | Padding leaves spare bytes at the end, which `unpack` never reaches.
fromBase64 :: Bytes.ByteString -> Bytes.ByteString
fromBase64 line = fst (Bytes.unfoldrN (Bytes.length line `quot` 4 * 3) next 0)
  where
    digit at = byteAt digitValues (byteAt line at)
    next bit = case bit `quotRem` 6 of
      (at, used) ->
        let both = digit at * 64 .|. digit (at + 1)
         in Just (toEnum (both `unsafeShiftR` (4 - used) .&. 255), bit + 8)

toBase64 :: [Int] -> String
toBase64 [] = ""
toBase64 bytes = take 4 (take (length group + 1) digits ++ "==") ++ toBase64 rest
  where
    (group, rest) = splitAt 3 bytes
    bits = bigEndian (take 3 (group ++ [0, 0]))
    digits = [Chars.index alphabet (bits `unsafeShiftR` by .&. 63) | by <- [18, 12, 6, 0]]
