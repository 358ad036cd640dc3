# @package _global_
# Leave one election out: train on all the others, earlier and later.
validation: loeo
