/* A line keeps to one row and scrolls sideways, so nothing depends on how a terminal wraps. */
#include "cli/editor.h"

#include "core/base/utf8.h"

#include <errno.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>
#include <wchar.h>

#define CONTROL(letter) ((letter) & 0x1F)

enum { ESCAPE = 0x1B, RUBOUT = 0x7F, KEY_DELETE = 256, KEY_WORD_LEFT, KEY_WORD_RIGHT, KEY_NONE };
enum { ESCAPE_WAIT_MS = 50 };

void editor_open(editor *e)
{
    const char *terminal = getenv("TERM");
    *e = (editor){ .is_terminal = isatty(STDIN_FILENO) };
    e->can_draw = e->is_terminal && isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
    if (e->can_draw && !setlocale(LC_CTYPE, "C.UTF-8")) /* for wcwidth() */
        setlocale(LC_CTYPE, "");
}

void editor_close(editor *e)
{
    for (size_t i = 0; i < e->history_count; i++)
        free(e->history[i]);
    buf_free(&e->line);
    buf_free(&e->draft);
}

/* Keys */

static bool input_is_ready(int wait_ms)
{
    return poll(&(struct pollfd){ STDIN_FILENO, POLLIN, 0 }, 1, wait_ms) > 0;
}

/* One at a time, so that what is typed ahead stays for the script. -1 at the end. */
static int read_byte(void)
{
    unsigned char byte;
    ssize_t got;
    while ((got = read(STDIN_FILENO, &byte, 1)) < 0 && (errno == EINTR || errno == EAGAIN))
        input_is_ready(-1);
    return got == 1 ? byte : -1;
}

/* After ESC [ or ESC O. */
static int read_sequence(void)
{
    int number = 0, byte;
    bool modified = false;
    while ((byte = read_byte()) >= '0' && byte <= '?') {
        modified |= byte == ';';
        number = !modified && byte <= '9' && number < 100 ? number * 10 + byte - '0' : number;
    }
    if (byte == '~' && number == 3)
        return KEY_DELETE;
    if (byte == 'H' || (byte == '~' && (number == 1 || number == 7)))
        return CONTROL('A');
    if (byte == 'F' || (byte == '~' && (number == 4 || number == 8)))
        return CONTROL('E');
    if (byte == 'C')
        return modified ? KEY_WORD_RIGHT : CONTROL('F');
    if (byte == 'D')
        return modified ? KEY_WORD_LEFT : CONTROL('B');
    return byte == 'A' ? CONTROL('P') : byte == 'B' ? CONTROL('N') : KEY_NONE;
}

/* A special key comes back as the control character that does the same, where there is one. */
static int read_key(void)
{
    int byte = read_byte();
    if (byte != ESCAPE)
        return byte == RUBOUT ? CONTROL('H') : byte;
    byte = input_is_ready(ESCAPE_WAIT_MS) ? read_byte() : 0;
    if (byte == '[' || byte == 'O')
        return read_sequence();
    return byte == 'b' ? KEY_WORD_LEFT : byte == 'f' ? KEY_WORD_RIGHT : byte == RUBOUT ? CONTROL('W') : KEY_NONE;
}

/* Places in the line */

/* In columns; -1 for what cannot be shown. */
static int width_at(const editor *e, size_t at)
{
    wchar_t wide;
    size_t len = mbrtowc(&wide, e->line.ptr + at, e->line.len - at, &(mbstate_t){ 0 });
    return len <= 4 ? wcwidth(wide) : -1;
}

/* These two treat a letter and its combining marks as one. */
static size_t after(const editor *e, size_t at)
{
    while (at < e->line.len) {
        size_t len = utf8_char_len(bytes_from(buf_bytes(&e->line), at));
        at += len ? len : 1;
        if (at == e->line.len || width_at(e, at) != 0)
            break;
    }
    return at;
}

static size_t before(const editor *e, size_t at)
{
    while (at > 0 && ((e->line.ptr[--at] & 0xC0) == 0x80 || width_at(e, at) == 0)) {
    }
    return at;
}

static bool is_word_at(const editor *e, size_t at)
{
    char c = e->line.ptr[at];
    return (c & 0x80) || c == '_' || (c >= '0' && c <= '9') || ((c | 32) >= 'a' && (c | 32) <= 'z');
}

static size_t word_start(const editor *e)
{
    size_t at = e->cursor;
    while (at > 0 && !is_word_at(e, at - 1))
        at--;
    while (at > 0 && is_word_at(e, at - 1))
        at--;
    return at;
}

static size_t word_end(const editor *e)
{
    size_t at = e->cursor;
    while (at < e->line.len && !is_word_at(e, at))
        at++;
    while (at < e->line.len && is_word_at(e, at))
        at++;
    return at;
}

/* Drawing */

static int columns_at(const editor *e, size_t at)
{
    int width = width_at(e, at);
    return width < 0 ? 1 : width;
}

/* Scrolls so that the cursor is within `room` columns, and returns its column. */
static int scroll_to_cursor(editor *e, int room)
{
    size_t start = e->cursor, earliest = e->first_shown < e->cursor ? e->first_shown : 0;
    int column = 0;
    while (start > earliest && column + columns_at(e, before(e, start)) < room) {
        start = before(e, start);
        column += columns_at(e, start);
    }
    e->first_shown = start;
    return column;
}

static void draw(editor *e, const char *prompt, bool whole)
{
    struct winsize size = { 0 };
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    int indent = (int)strlen(prompt), room = (size.ws_col ? size.ws_col : 80) - indent - 1;
    int column = scroll_to_cursor(e, room);
    buf row = { 0 };
    buf_printf(&row, "\r%s\x1b[K", prompt);
    for (size_t at = whole ? 0 : e->first_shown; at < e->line.len; at = after(e, at)) {
        room -= columns_at(e, at);
        if (room < 0 && !whole)
            break;
        bytes unshowable = e->line.ptr[at] == '\t' ? BYTES(" ") : BYTES("?");
        buf_add(&row, width_at(e, at) < 0 ? unshowable : (bytes){ e->line.ptr + at, after(e, at) - at });
    }
    if (!whole)
        buf_printf(&row, "\r\x1b[%dC", indent + column);
    fwrite(buf_bytes(&row).ptr, 1, row.len, stderr);
    buf_free(&row);
}

/* Editing */

static void insert(editor *e, char byte)
{
    size_t moved = e->line.len - e->cursor;
    if (buf_extend(&e->line, 1)) {
        memmove(e->line.ptr + e->cursor + 1, e->line.ptr + e->cursor, moved);
        e->line.ptr[e->cursor++] = byte;
    }
}

static void erase(editor *e, size_t from, size_t to)
{
    if (from == to)
        return;
    memmove(e->line.ptr + from, e->line.ptr + to, e->line.len - to);
    buf_truncate(&e->line, e->line.len - (to - from));
    e->cursor = from;
}

static void recall(editor *e, size_t back)
{
    if (back > e->history_count)
        return;
    if (e->recalled == 0) {
        buf_reset(&e->draft);
        buf_add(&e->draft, buf_bytes(&e->line));
    }
    buf_reset(&e->line);
    buf_add(&e->line, back ? bytes_of(e->history[e->history_count - back]) : buf_bytes(&e->draft));
    e->recalled = back;
    e->cursor = e->line.len;
    e->first_shown = 0;
}

static void remember(editor *e)
{
    bool is_new = e->line.len && !(e->history_count && strcmp(e->history[e->history_count - 1], e->line.ptr) == 0);
    char *copy = is_new ? strdup(e->line.ptr) : NULL;
    if (!copy)
        return;
    if (e->history_count == EDITOR_HISTORY) {
        free(e->history[0]);
        memmove((void *)e->history, (void *)(e->history + 1), --e->history_count * sizeof(char *));
    }
    e->history[e->history_count++] = copy;
}

static void act_on(editor *e, int key)
{
    if (key == CONTROL('A') || key == CONTROL('E'))
        e->cursor = key == CONTROL('A') ? 0 : e->line.len;
    else if (key == CONTROL('B') || key == CONTROL('F'))
        e->cursor = (key == CONTROL('B') ? before : after)(e, e->cursor);
    else if (key == KEY_WORD_LEFT || key == KEY_WORD_RIGHT)
        e->cursor = key == KEY_WORD_LEFT ? word_start(e) : word_end(e);
    else if (key == CONTROL('P') || key == CONTROL('N'))
        recall(e, key == CONTROL('P') ? e->recalled + 1 : e->recalled - 1);
    else if (key == CONTROL('H'))
        erase(e, before(e, e->cursor), e->cursor);
    else if (key == CONTROL('D') || key == KEY_DELETE)
        erase(e, e->cursor, after(e, e->cursor));
    else if (key == CONTROL('W') || key == CONTROL('U'))
        erase(e, key == CONTROL('W') ? word_start(e) : 0, e->cursor);
    else if (key == CONTROL('K'))
        erase(e, e->cursor, e->line.len);
    else if (key == CONTROL('L'))
        fputs("\x1b[H\x1b[2J", stderr);
    else if (key == '\t' || (key >= ' ' && key < 256))
        insert(e, (char)key);
}

static editor_outcome edit(editor *e, const char *prompt, const struct termios *normal)
{
    struct termios raw = *normal;
    raw.c_lflag &= ~(tcflag_t)(ICANON | ECHO | ISIG | IEXTEN);
    raw.c_cc[VMIN] = 1;
    raw.c_cc[VTIME] = 0;
    tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
    for (;;) {
        if (!input_is_ready(0))
            draw(e, prompt, false);
        int key = read_key();
        if (key < 0 || (key == CONTROL('D') && e->line.len == 0))
            return EDITOR_END;
        if (key == '\n' || key == '\r' || key == CONTROL('C'))
            return key == CONTROL('C') ? EDITOR_CANCELLED : EDITOR_LINE;
        if (key == CONTROL('Z')) {
            tcsetattr(STDIN_FILENO, TCSADRAIN, normal);
            raise(SIGTSTP);
            tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
        }
        act_on(e, key);
    }
}

static editor_outcome read_plainly(editor *e, const char *prompt)
{
    if (e->is_terminal)
        fputs(prompt, stderr);
    int byte;
    while ((byte = e->is_terminal ? read_byte() : getchar()) >= 0 && byte != '\n')
        buf_add_char(&e->line, (char)byte);
    if (e->line.len && e->line.ptr[e->line.len - 1] == '\r')
        buf_truncate(&e->line, e->line.len - 1);
    return byte < 0 && e->line.len == 0 ? EDITOR_END : EDITOR_LINE;
}

editor_outcome editor_read(editor *e, const char *prompt, const char **line)
{
    buf_reset(&e->line);
    e->cursor = e->first_shown = e->recalled = 0;
    struct termios normal;
    editor_outcome outcome;
    if (e->can_draw && tcgetattr(STDIN_FILENO, &normal) == 0) {
        outcome = edit(e, prompt, &normal);
        draw(e, prompt, true);
        tcsetattr(STDIN_FILENO, TCSADRAIN, &normal);
        fputs(outcome == EDITOR_CANCELLED ? "^C\n" : "\n", stderr);
        if (outcome == EDITOR_LINE)
            remember(e);
    } else {
        outcome = read_plainly(e, prompt);
    }
    *line = buf_bytes(&e->line).ptr;
    return e->line.failed ? EDITOR_CANCELLED : outcome;
}
