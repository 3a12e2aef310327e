-- Keeps wild cards for last, plays high from its longest suit, and names its longest suit.

import Data.List (elemIndex, sortOn)
import Data.Ord (Down (..))
import Referee

-- Returns one of `legal view`. This is the function to edit, and `print` is safe in it.
-- You can also ask a view for `top`, `counts`, `history`, `unseen` and `timeLeftMs`.
choose :: View -> IO Move
choose view = do
  -- Of equal moves this takes the first, which is the one that calls "last card".
  return (head (sortOn (Down . merit view) (legal view)))

-- The first number counts most, and the second breaks ties.
merit :: View -> Move -> (Int, Double)
merit view move = case (namedSuit move, cardOf move) of
  (Just named, _) -> (1, held named) -- a wild card, or the dealer naming a suit
  (_, Just card) -> (2, suitWeight * held (suitOf card) + height card)
  _ -> (0, 0) -- draw or pass
  where
    suitWeight = numberParam "suit_weight" 13 view -- 13 unless it is set
    suits = [suitOf card | card <- hand view, not (isWild view card)]
    held wanted = fromIntegral (length (filter (== wanted) suits))
    height card = maybe 0 fromIntegral (elemIndex (rankOf card) allRanks)

-- Reuse promises that `choose` keeps nothing from one match to the next. NoReuse does not.
main :: IO ()
main = run Reuse choose
