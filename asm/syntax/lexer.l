/* Cuts source text into tokens. A token that cannot be read notes the cause in the parser and
   becomes BAD, which no rule of the grammar accepts. Every prefix of a token is a token too, so the
   scanner never backs up, which makes it much faster; `flex -b` tells if that stops being so. */
%option reentrant bison-bridge bison-locations prefix="asm_yy" extra-type="struct asm_parser *"
%option full 8bit never-interactive nodefault noyywrap nounput noinput nounistd warn
%option noyyalloc noyyrealloc noyyfree

%{
#include "asm/syntax/grammar.h"

#define YYSTYPE ASM_YYSTYPE
#define YYLTYPE ASM_YYLTYPE
#define YY_READ_BUF_SIZE (1 << 30)
#define YY_INPUT(buffer, result, capacity) result = (int)asm_parser_read(yyextra, buffer, capacity)
#define YY_FATAL_ERROR(text) asm_fatal(asm_yyget_extra(yyscanner)->session, ASM_NOWHERE, "%s", text)

#define YY_USER_ACTION                                                                             \
    *yylloc = asm_span_of(parser->line, parser->column, yyleng);                                   \
    parser->column += yyleng;

#define HERE asm_locate(parser, *yylloc)
#define FAULT(...) (asm_parser_fault(parser, HERE, __VA_ARGS__), BAD)
#define GIVE_BACK_ELLIPSIS()                                                                       \
    if (yytext[yyleng - 1] == '.' && yyleng > 3 && strcmp(yytext + yyleng - 3, "...") == 0) {      \
        yyless(yyleng - 3);                                                                        \
        *yylloc = asm_span_of(parser->line, HERE.column, yyleng);                                  \
        parser->column -= 3;                                                                       \
    }
#define NEXT_LINE() (parser->line++, parser->column = 1)
#define LITERAL(read)                                                                              \
    ((yylval->expression = read(parser, yytext, yyleng, HERE)) ? LITERAL_TOKEN : BAD)
%}

NEWLINE   \r\n|\n|\r
COMMENT   (;|"//")[^\r\n]*
STRING    \"([^"\\\r\n]|\\[^\r\n])*
CHARACTER '([^'\\\r\n]|\\[^\r\n])*

%%

%{
    struct asm_parser *parser = yyextra;
    if (!parser->started) {
        parser->started = true;
        return parser->wants_expression ? START_EXPRESSION : START_FILE;
    }
%}

[ \t\f\v\x1a]+              ;
{COMMENT}                   ;
{NEWLINE}                   { NEXT_LINE(); return NEWLINE; }
\\[ \t]*{COMMENT}?({NEWLINE})  NEXT_LINE();
\\[ \t]*({COMMENT}|\/)?     return FAULT("unexpected '\\'; a macro's parameters are used by their plain names");
\xef\xbb\xbf                ; /* where files with byte order marks were joined */

(?i:\.macro)                { yylval->name = asm_intern_text(parser->session, ".macro"); return MACRO; }
\.?[A-Za-z_${][A-Za-z0-9_$.{}]*  {
                                GIVE_BACK_ELLIPSIS();
                                return (yylval->name = asm_read_name(parser, yytext, yyleng, HERE)) ? NAME : BAD;
                            }

[0-9][0-9_.]*[eE][-+][A-Za-z0-9_]*  |
\.?[0-9][A-Za-z0-9_.]*      return LITERAL(asm_read_number);
{STRING}\"|{CHARACTER}'     return LITERAL(asm_read_quoted);
{STRING}\\?                 return FAULT("this string has no closing quote");
{CHARACTER}\\?              return FAULT("this character has no closing quote");
"/*"                        return FAULT("comments start with ';' or '//'");

","[ \t]*                   return ',';
"..."                       return ELLIPSIS;
".."                        return FAULT("unexpected '..'");
"<<"                        return SHIFT_LEFT;
">>"                        return SHIFT_RIGHT;
"<="                        return LESS_EQUAL;
">="                        return GREATER_EQUAL;
"=="                        return EQUAL;
"!="                        return NOT_EQUAL;
"&&"                        return BOTH;
"||"                        return EITHER;
[-+*/%&|^~!<>?:=()\[\]@.]  return yytext[0];

[\xc2-\xf4][\x80-\xbf]{1,3} |
.                           { asm_reject_character(parser, yytext, yyleng, HERE); return BAD; }

<<EOF>>                     {
                                /* The last line needs no ending of its own. */
                                *yylloc = asm_span_of(parser->line, parser->column, 1);
                                if (parser->ended)
                                    return ASM_YYEOF;
                                parser->ended = true;
                                return NEWLINE;
                            }

%%

/* flex allocates the scanner before it has anywhere to keep `extra`, and passes a stand-in. */
void *asm_yyalloc(yy_size_t size, yyscan_t scanner) {
    return asm_yyrealloc(NULL, size, scanner);
}

void *asm_yyrealloc(void *memory, yy_size_t size, yyscan_t scanner) {
    return isa_pool_resize(&asm_yyget_extra(scanner)->session->pool, memory, size);
}

void asm_yyfree(void *memory, yyscan_t scanner) {
    isa_pool_release(&asm_yyget_extra(scanner)->session->pool, memory);
}

void asm_parse(struct asm_parser *parser) {
    yyscan_t scanner;
    parser->line = parser->column = 1;
    asm_yylex_init_extra(parser, &scanner);
    asm_yyparse(parser, scanner);
    asm_yylex_destroy(scanner);
}
