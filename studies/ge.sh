#!/usr/bin/env bash
# Redo the study of Ge et al. on the five stand-in corpora, with presets that suit a CPU.
# Usage: studies/ge.sh DATA_FOLDER SOURCE_CORPUS OUTPUT_FOLDER. If it is stopped, run it again.
set -euo pipefail
data=$1 source=$2 output=$3
corpora="phee asq-phi e3c bc2gm psytar"

# run CORPORA METHODS BUDGETS SEEDS [KEY=VALUE ...]; the settings are for each of the methods.
run() {
    local options=()
    for method in ${2//,/ }; do
        for setting in "${@:5}"; do options+=(--set "$method.$setting"); done
    done
    # shellcheck disable=SC2086
    medshot compare $1 --methods "$2" --budgets "$3" --seeds "$4" -o "$output" --data "$data" \
        --train-words 50000 --dev-words 3000 --test-words 15000 --source "$source" "${options[@]}"
}

run "$corpora" span 1,5 3
run "$corpora" span 10%,all 1
run "$corpora" nnshot,structshot 1,5 3

bert=bert-linear,bert-crf
run "$corpora" $bert 1,5 3 batch_size=8 learning_rate=0.0001 min_steps=50
run "$corpora" $bert 10% 1 batch_size=8 learning_rate=0.0001
run "$corpora" $bert all 1 batch_size=16

small=(heads=4 head_width=64 learning_rate=0.001)
run "$corpora" saner 1,5 3 "${small[@]}"
run "$corpora" saner 10%,all 1 "${small[@]}" epochs=15 min_steps=200

run "bc2gm psytar" protoner all 1 source_epochs=3 epochs=2 episodes=50
run "phee asq-phi e3c" protoner all 1 source_epochs=3 epochs=2 episodes=25

short=(epochs=1 queries=4 learning_rate=0.00002)
run "$corpora" fs-st 1,5 3 "${short[@]}" episodes=300 pairwise=false
output=$output/pair-wise
run psytar fs-st 1 3 "${short[@]}" episodes=150
