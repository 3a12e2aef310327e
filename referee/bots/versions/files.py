from referee.bots.files import *
