from wire import play

play()
