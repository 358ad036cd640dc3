# A model in any language, run as a command.
# It is run as COMMAND TRAIN TEST OUT, with three CSV paths: see docs/other-languages.md.
_target_: ballotbench.models.Command
command: null # the program and its arguments, such as [Rscript, fit.R]
features: [poll, lean]
optional: [] # more features, left blank in an election that lacks them
files: [] # other files, folders or globs that the script sources or reads
env: {} # environment variables, to sweep or tune: +model.env.PENALTY=0.1,1
folder: null # where relative paths start; null is the current folder, or else the config's
units: all # or nation
