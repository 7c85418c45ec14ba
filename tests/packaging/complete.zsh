# complete.zsh bash|bash-completion|zsh DATADIR TEXT...
#
# Types each TEXT and a tab into an interactive shell on a terminal, and prints the line
# that results. The shell uses the completion that is installed under DATADIR.
zmodload zsh/zpty
shell=$1
export XDG_DATA_DIRS=$2 TERM=dumb HISTFILE=/dev/null INPUTRC=/dev/null LINES_FILE=$PWD/lines.$shell
shift 2
: >$LINES_FILE

# Ctrl-T saves the line, clears it, and says that it has.
case $shell in
zsh)
	zpty shell zsh -f -i
	setup='fpath=("$XDG_DATA_DIRS/zsh/site-functions" $fpath); autoload compinit; compinit -u -D
		save() { print -r -- $BUFFER >>$LINES_FILE; BUFFER=; echo SAV""ED }
		zle -N save; bindkey -e; bindkey "^T" save'
	;;
bash*)
	zpty shell bash --norc --noprofile -i
	setup='source "$XDG_DATA_DIRS/bash-completion/completions/perf2json"'
	[[ $shell == bash ]] || setup='source /usr/share/bash-completion/bash_completion'
	setup+='
		save() { echo "$READLINE_LINE" >>"$LINES_FILE"; READLINE_LINE=; echo SAV""ED; }
		bind -x "\"\C-t\": save"'
	;;
esac

print -r -- $setup >setup.$shell
zpty -w shell "source ./setup.$shell; echo REA''DY"
zpty -r shell screen '*READY*'
for text; do
	zpty -wn shell "$text"$'\t\C-t'
	zpty -r shell screen '*SAVED*'
done
zpty -d shell
sed 's/ *$//' $LINES_FILE
