#!/usr/bin/env bash
# A mock. A pack's lines "#function:ARCHITECTURE:NAME:REGISTERS:INSTRUCTION,..." are its cubins.
while IFS=: read -r _ architecture name registers instructions; do
  printf '\nFatbin elf code:\n================\narch = sm_%s\nidentifier = src/file.cu\n\n' "$architecture"
  if [[ $1 == --dump-resource-usage ]]; then
    printf 'Resource usage:\n Function %s:\n  REG:%d STACK:0 SHARED:0\n' "$name" "$registers"
  elif [[ "$* " == *"=sm_$architecture "* && "$* " == *"--function=$name "* ]]; then
    printf '\t\tFunction : %s\n' "$name"
    tr , '\n' <<<"$instructions,NOP" | sed 's,.*,        /*0010*/    & ;    /* 0x0000df00ff017b82 */,'
  fi
done < <(grep -a '^#function:' "${*: -1}")
