// `epu-doom play`: the game loop. The game advances 35 ticks a second, with a frame after each. A
// host that draws more slowly runs several ticks to a frame, so that the game keeps its pace.
#include "kernels/doom/app/window.h"
#include "kernels/doom/app/world.h"

#include <epu_cli.h>

#include <inttypes.h>
#include <math.h>
#include <time.h>

enum { MAX_TICKS_PER_FRAME = 4, MAX_EVENTS = 8 * MAX_TICKS_PER_FRAME, TEXT_MARGIN = 2 };

static const double tick_seconds = 1.0 / (double)GAME_TICKS_PER_SECOND;
// For one tick, walking and running.
static const double step_units[] = {8, 16}, turn_degrees[] = {3, 5};

// Frames over a stretch of time.
struct meter {
    double start, busy_seconds;
    int frames;
};

struct rates {
    double real, uncapped; // frames a second
};

struct play {
    const struct app *app;
    struct world *world;
    struct window *window;
    struct font font;
    struct pistol pistol;
    bool minimap, quit;
    enum gait { STANDING, WALKING, BLOCKED } gait;
    struct meter second, whole;
    struct rates rates;
    const char *events[MAX_EVENTS]; // since the last frame
    int event_count;
};

static void sleep_until(double moment) {
    struct timespec end = {(time_t)moment, (long)(fmod(moment, 1) * 1e9)};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL);
}

static struct rates rates_of(const struct meter *meter, double now) {
    return (struct rates){meter->frames / (now - meter->start),
                          meter->frames / meter->busy_seconds};
}

static void note(struct play *game, const char *event) {
    if (game->event_count < MAX_EVENTS)
        game->events[game->event_count++] = event;
}

// Events are printed once their frame is on the screen, so that a script can take a screenshot.
static void print_events(struct play *game) {
    struct pose pose = game->world->pose(game->world);
    double unit = game->app->options->map ? 1 : RAYCASTER_WALL_SIDE;
    for (int i = 0; game->app->options->events && i < game->event_count; i++)
        printf("%s %.2f %.2f %.0f\n", game->events[i], pose.x / unit, pose.y / unit, pose.degrees);
    fflush(stdout);
    game->event_count = 0;
}

// Returns how far the player got.
static double move_player(struct play *game, const bool *held) {
    static const char *const gait_events[] = {"stop", "walk", "blocked"};
    struct world *world = game->world;
    world->turn(world, (held[KEY_TURN_LEFT] - held[KEY_TURN_RIGHT]) * turn_degrees[held[KEY_RUN]]);

    double forward = held[KEY_FORWARD] - held[KEY_BACK];
    double right = held[KEY_STEP_RIGHT] - held[KEY_STEP_LEFT];
    double length = hypot(forward, right), step = step_units[held[KEY_RUN]];
    struct pose before = world->pose(world);
    if (length > 0)
        world->walk(world, forward / length * step, right / length * step);
    struct pose after = world->pose(world);

    double pace = hypot(after.x - before.x, after.y - before.y);
    enum gait gait = length == 0 ? STANDING : pace < step / 8 ? BLOCKED : WALKING;
    if (gait != game->gait)
        note(game, gait_events[gait]);
    game->gait = gait;
    return pace;
}

static void tick(struct play *game) {
    static const char *const shot_events[] = {
        [SHOT_MISSED] = "miss", [SHOT_HIT] = "hit", [SHOT_KILLED] = "kill"};
    struct keys keys = window_read_keys();
    pistol_tick(&game->pistol, keys.held[KEY_FIRE], move_player(game, keys.held));
    enum shot shot = game->world->tick(game->world, &game->pistol);
    if (shot != SHOT_NONE)
        note(game, shot_events[shot]);
    if (keys.presses[KEY_MINIMAP] % 2) {
        game->minimap = !game->minimap;
        note(game, game->minimap ? "minimap" : "no-minimap");
    }
    if (keys.presses[KEY_QUIT]) {
        game->quit = true;
        note(game, "quit");
    }
}

static void draw_figures(const struct play *game) {
    char lines[3][64] = {"C model", "", "real ..."};
    if (game->app->device) {
        const epu_stats *stats = epu_last_stats(game->app->device);
        snprintf(lines[0], sizeof *lines, "%" PRIu64 " cycles", stats->cycles);
        snprintf(lines[1], sizeof *lines, "chip %" PRIu64 " fps", stats->clock_hz / stats->cycles);
    }
    if (game->rates.real > 0)
        snprintf(lines[2], sizeof *lines, "real %.0f fps   max %.0f", game->rates.real,
                 game->rates.uncapped);
    for (int i = 0; i < 3; i++)
        canvas_draw_text(game->app->canvas, &game->font, TEXT_MARGIN,
                         TEXT_MARGIN + i * FONT_LINE_HEIGHT, lines[i]);
}

static bool draw_frame(struct play *game, epu_error *error) {
    struct world *world = game->world;
    struct canvas *canvas = game->app->canvas;
    if (!world->draw(world, error))
        return false;
    world->show(world, canvas);
    if (game->minimap) {
        struct minimap map = minimap_begin(canvas, world->pose(world));
        world->draw_map(world, &map);
        minimap_draw_player(&map);
    }
    draw_figures(game);
    return window_show(game->window, canvas, error);
}

static void count_frame(struct play *game, double start, double end) {
    game->whole.frames++;
    game->whole.busy_seconds += end - start;
    game->second.frames++;
    game->second.busy_seconds += end - start;
    if (end - game->second.start >= 1) {
        game->rates = rates_of(&game->second, end);
        game->second = (struct meter){.start = end};
    }
}

static bool run(struct play *game, epu_error *error) {
    double due = epu_cli_wall_seconds();
    game->whole.start = game->second.start = due - tick_seconds; // a frame ends its tick
    note(game, "start");
    while (!game->quit) {
        sleep_until(due);
        double start = epu_cli_wall_seconds();
        due = fmax(due, start - (MAX_TICKS_PER_FRAME - 1) * tick_seconds);
        while (due <= start) {
            tick(game);
            due += tick_seconds;
        }
        if (!draw_frame(game, error))
            return false;
        count_frame(game, start, epu_cli_wall_seconds());
        print_events(game);
    }
    struct rates rates = rates_of(&game->whole, epu_cli_wall_seconds());
    fprintf(stderr, "%d frames at %.1f a second; without the cap of %d, about %.0f\n",
            game->whole.frames, rates.real, GAME_TICKS_PER_SECOND, rates.uncapped);
    return true;
}

bool play(const struct app *app, struct world *world, epu_error *error) {
    struct play game = {.app = app, .world = world};
    if (font_load(&game.font, app->wad, error))
        game.window = window_open(app->canvas->width, app->canvas->height, error);
    bool played = game.window && run(&game, error);
    if (game.window)
        window_close(game.window);
    font_free(&game.font);
    return played;
}
