from referee.bots.versions import locate as locate
from referee.bots.versions import locate_path as locate_path
