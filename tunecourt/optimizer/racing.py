def is_out_of_the_race(trial, history, goal):
    return False
