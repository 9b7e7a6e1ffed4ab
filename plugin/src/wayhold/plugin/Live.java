package wayhold.plugin;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.locks.LockSupport;

/** Performs the gateway's actions, and tells it what happens on this server. Every rule is the gateway's. */
final class Live {
    private static final long RETRY_MILLIS = 100, SAMPLE_MILLIS = 250, DESCRIBE_MILLIS = 1000;
    private static final int MOST_FILE_BYTES = 4 << 20, MOST_ANSWERS = 1000;
    /** The gateway may deliver an action twice, and these must not happen twice. */
    private static final List<String> ONCE = List.of("slots", "teleport", "refer");

    private final ScheduledExecutorService timer = Executors.newScheduledThreadPool(4, Lanes::daemon);
    private final StoragePlugin plugin;
    private final Settings settings;
    private final Gateway gateway;
    private final Lease lease;
    private final Visits visits;
    private final Lanes lanes;
    private final Reports reports;
    private final Catalog catalog = new Catalog();
    private Lease.Run run;
    private String cursor;

    Live(StoragePlugin plugin, Settings settings, Gateway gateway, Lease lease, Visits visits, Lanes lanes) {
        this.plugin = plugin;
        this.settings = settings;
        this.gateway = gateway;
        this.lease = lease;
        this.visits = visits;
        this.lanes = lanes;
        reports = new Reports(gateway, lease);
        register("wayhold");
        Lanes.every(timer, DESCRIBE_MILLIS, this::describe);
        Lanes.every(timer, SAMPLE_MILLIS, () -> Ability.PLACES.attempt(() -> Places.sample(visits.all(), reports)));
        Lanes.every(timer, 1, reports::flush);
        Lanes.every(timer, 1, this::poll);
    }

    void close() {
        timer.shutdownNow();
    }

    private void poll() {
        try {
            if (run != lease.run()) {
                run = lease.run();
                cursor = "";
                reports.incomplete = true;
                describe();
            }
            String path = "/runs/" + run.id + "/actions", query = "&after=" + Reports.line(cursor);
            Gateway.Answer answer = gateway.send("POST", path, query, Gateway.NOTHING, Gateway.TIMEOUT);
            cursor = Objects.requireNonNullElse(answer.header("Cursor"), cursor);
            answer.text().lines().forEach(line -> accept(new Action(line, visits)));
        } catch (IOException failure) {
            // The heartbeat logs why.
            LockSupport.parkNanos(MILLISECONDS.toNanos(RETRY_MILLIS));
        }
    }

    /** What needs no answer is done here, so that messages keep their order. */
    private void accept(Action action) {
        if (action.id.isEmpty() && !action.verb.equals("kick")) {
            answer(action);
            return;
        }
        String known = null;
        if (ONCE.contains(action.verb) && action.visit != null) {
            Map<String, String> answers = action.visit.answers;
            synchronized (answers) {
                known = answers.putIfAbsent(action.id, "");
                if (answers.size() > MOST_ANSWERS) {
                    answers.remove(answers.keySet().iterator().next());
                }
            }
        }
        if (known == null) {
            lanes.threads.execute(() -> answer(action));
        } else if (!known.isEmpty()) {
            reports.send(Reports.line("answer", action.id) + " " + known);
        }
    }

    private void answer(Action action) {
        String answer;
        try {
            answer = perform(action);
        } catch (Action.Refused refused) {
            answer = refused.getMessage();
        } catch (Exception | Error failure) {
            Throwable cause = failure instanceof ExecutionException ? failure.getCause() : failure;
            StoragePlugin.LOG.warning("`" + action.verb + "` has failed: " + cause);
            answer = Reports.line("failed", Objects.requireNonNullElse(cause.getMessage(), cause));
        }
        // Only the player's last save can tell whether somebody who left on their way has arrived.
        if (action.outcome != null && !answer.equals("gone")) {
            answer = action.outcome;
        }
        if (action.visit != null) {
            synchronized (action.visit.answers) {
                if (action.outcome == null) {
                    action.visit.answers.remove(action.id);
                } else {
                    action.visit.answers.put(action.id, answer);
                }
            }
        }
        if (!action.id.isEmpty()) {
            reports.send(Reports.line("answer", action.id) + " " + answer);
        }
    }

    private String perform(Action action) throws Exception {
        if (!action.player.isEmpty()) {
            action.connection();
        }
        switch (action.verb) {
            case "may" -> { return Ability.COMMANDS.use(() -> Commands.may(action)); }
            case "save" -> { return Ability.SAVE.use(() -> Saves.perform(action, reports, lanes)); }
            case "slots" -> { return Ability.ITEMS.use(() -> Items.perform(action)); }
            case "teleport" -> { return Ability.TELEPORT.use(() -> new Teleports(action, reports).perform()); }
            case "refer" -> { return Ability.REFER.use(() -> Referrals.perform(action)); }
            case "columns" -> { return Ability.TERRAIN.use(() -> Terrain.columns(action)); }
            case "spawn" -> { return Ability.TERRAIN.use(() -> Terrain.spawn(action)); }
            case "describe" -> {
                reports.incomplete = true;
                describe();
            }
            case "register" -> action.words.forEachRemaining(this::register);
            case "tell" -> {
                if (action.player.isEmpty()) {
                    StoragePlugin.LOG.info(action.words.next());
                } else {
                    Game.say(action.connection(), "sendMessage", action.words.next());
                }
            }
            case "kick" -> Game.disconnect(action.connection(), action.words.next());
            default -> throw new IllegalArgumentException("this plugin is older than its gateway");
        }
        return "done";
    }

    private void register(String name) {
        Ability.COMMANDS.attempt(() -> Commands.register(plugin, name, reports, visits));
    }

    private synchronized void describe() {
        StringJoiner on = new StringJoiner(","), off = new StringJoiner(","), defaultWorld = new StringJoiner("");
        for (Ability ability : Ability.values()) {
            (ability.isOn() ? on : off).add(ability.toString());
        }
        Ability.PLACES.attempt(() -> defaultWorld.add(Places.defaultWorld()));
        Map<String, String> lines = new LinkedHashMap<>();
        lines.put("server", Reports.line("server", Game.build(), settings.address(), defaultWorld, on, off));
        Ability.PLACES.attempt(() -> lines.put("worlds", Places.worlds()));
        lines.put("warps", file(Game.universe().resolve("warps.json")));
        lines.put("commands", file(settings.folder().resolve("commands.json")));
        Ability.COMMANDS.attempt(() -> lines.put("taken", Commands.taken()));
        Ability.CATALOG.attempt(() -> lines.put("items", catalog.report()));
        reports.describe(lines);
    }

    private static String file(Path path) {
        String content;
        try (InputStream file = Files.newInputStream(path)) {
            byte[] bytes = file.readNBytes(MOST_FILE_BYTES + 1);
            content = bytes.length > MOST_FILE_BYTES ? "!" : Base64.getEncoder().encodeToString(bytes);
        } catch (IOException failure) {
            content = failure instanceof NoSuchFileException ? "" : "!";
        }
        return Reports.line("file", path.getFileName(), content);
    }
}
