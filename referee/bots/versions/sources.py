from referee.bots.versions import Written as Written
