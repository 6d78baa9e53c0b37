# Run by CPack on the staged files, where Debian's conventions differ from everyone else's.
set(share ${CPACK_TEMPORARY_DIRECTORY}/program/usr/share)
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
execute_process(COMMAND gzip -9n ${share}/man/man1/stemfill.1 COMMAND_ERROR_IS_FATAL ANY)
