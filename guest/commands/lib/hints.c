/* What to use in place of the programs that the sandbox lacks. */
#include "commands/lib/program.h"
#include "commands/lib/stream.h"
#include "kernel/host.h"

static const struct {
    const char *names, *advice;
} hints[] = {
    { " python pypy perl ruby php lua luajit Rscript R java deno bun ts-node tsx tclsh ",
      "Write it in JavaScript (node -e CODE, or node FILE), or use awk, jq or bc." },
    { " pip uv poetry conda npm npx yarn pnpm apt apt-get apk yum dnf brew gem cargo ",
      "Packages cannot be installed. Use the commands that `compgen -c` lists, or node." },
    { " gcc g++ cc clang make cmake go rustc javac tsc ",
      "There are no compilers. node runs JavaScript and TypeScript." },
    { " wget http nc ncat telnet ssh scp sftp ftp ping dig nslookup host ",
      "Use curl, where a rule allows the URL, or call a tool: `tool --list` shows them." },
    { " git gh svn hg ",
      "Compare files with diff and change them with patch, or see `tool --list` for a tool that does it." },
    { " sudo su doas ", "Run the command without it: it would grant nothing." },
    { " vi vim nvim nano emacs ed less more man ",
      "There is no terminal. Read with cat, head or --help; edit with sed -i or a here-document." },
    { " sqlite psql mysql redis-cli mongosh duckdb ",
      "Query files with jq, awk or node, or see `tool --list` for a tool that does it." },
    { " docker kubectl aws gcloud az systemctl service crontab ",
      "Only tools reach outside: `tool --list` shows them." },
    { " rsync ", "Copy with cp -a. The shell has no network." },
    { " pr sdiff ", "For columns use column, paste or diff -y." },
    { " dos2unix unix2dos ", "Use sed -i 's/\\r$//' FILE, or sed -i 's/$/\\r/' FILE." },
    { " rename ", "Use mv in a loop." },
    { " uuidgen ", "Use node -p 'crypto.randomUUID()'." },
    { " bzip bunzip xz unxz zstd ", "Only gzip and zip are here." },
    { " zsh dash ksh fish ", "Use bash." },
    { " ps pgrep pkill killall top ", "Use jobs, kill, wait and $!." },
};

void program_note_missing(const char *name)
{
    size_t len = strlen(name);
    while (len && strchr("0123456789.", name[len - 1]))
        len--;
    str word = { 0 };
    str_printf(&word, " %.*s ", (int)len, name);
    const char *advice = "`compgen -c` lists the commands, and `tool --list` the tools.";
    for (size_t i = 0; i < COUNT(hints); i++)
        if (strstr(hints[i].names, str_text(&word)))
            advice = hints[i].advice;
    str_free(&word);
    host_note("The sandbox has no command named '%.80s'. %s", name, advice);
}
