package standin;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.hypixel.hytale.component.Holder;
import com.hypixel.hytale.server.core.command.system.CommandManager;
import com.hypixel.hytale.server.core.console.ConsoleSender;
import com.hypixel.hytale.server.core.permissions.PermissionsModule;
import com.hypixel.hytale.server.core.universe.world.storage.EntityStore;
import java.net.URLDecoder;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The steps of {@link Host} that are about places, items, commands and referrals. */
final class LiveSteps {
    private static final long PATIENCE = TimeUnit.SECONDS.toNanos(30);

    private LiveSteps() {}

    static Object step(Client client, String step, String argument) throws Exception {
        Connection playing = client.playing;
        String[] parts = argument.split(",");
        switch (step) {
            case "hide" -> Server.HIDDEN.add(argument);
            case "whole-inventories" -> Server.splitsInventories = false;
            case "take-command" -> CommandManager.get().take(argument);
            case "add-instance" -> Server.WORLDS.put(argument, new World(argument, true, true));
            case "spawn-at" -> Server.spawn = Place.parse(argument);
            case "slow-chunks" -> Server.slowChunksMillis = Long.parseLong(argument);
            case "console" -> CommandManager.get().handle(new ConsoleSender(), argument).get();

            case "name" -> client.name = argument;
            case "bring" -> client.brings = HexFormat.of().parseHex(argument);
            case "ignore-referrals", "follow-referrals" -> client.followsReferrals = step.startsWith("follow");
            case "referral" -> {
                String referral = Objects.toString(client.referral, "no");
                client.referral = referral.equals("no") ? client.referral : null;
                return referral;
            }
            case "await-referral" -> {
                await("no referral", () -> client.referral);
                return step(client, "referral", "");
            }
            case "slow-client" -> client.answerMillis = Long.parseLong(argument);
            case "unready" -> client.getsReady = false;
            case "ready" -> playing.ready = client.getsReady = true;
            case "grant" -> PermissionsModule.get().nodesOf(client.uuid).add(argument);
            case "revoke" -> PermissionsModule.get().nodesOf(client.uuid).remove(argument);
            case "type" -> CommandManager.get().handle(Build.senderOf(playing), argument).get();
            case "told" -> {
                return String.join(" | ", Stream.generate(client.told::poll).takeWhile(Objects::nonNull).toList());
            }
            case "await-told" -> { return awaitTold(client, step.equals(argument) ? "" : argument); }

            case "where" -> { return onWorld(playing, () -> playing.world.name + " " + playing.place()); }
            case "move" -> onWorld(playing, () -> {
                playing.teleport(null, Place.parse(argument));
                return "";
            });
            case "note" -> onWorld(playing, () -> {
                playing.note(argument);
                return "";
            });
            case "nameplate" -> onWorld(playing, () -> {
                Json.set(playing.components, "Nameplate.Text", '"' + argument + '"');
                return "";
            });
            case "save-here" -> ((CompletableFuture<?>) onWorld(playing, playing::save)).get();
            case "hurt" -> onWorld(playing, () -> {
                playing.lastDamage = Instant.now();
                return "";
            });
            case "die" -> onWorld(playing, () -> {
                playing.lastDamage = Instant.now();
                return playing.dead = true;
            });
            case "respawn" -> onWorld(playing, () -> {
                playing.teleport(null, Server.spawn);
                return playing.dead = false;
            });
            case "count" -> { return onWorld(playing, () -> new Belongings(playing).count(argument)); }
            case "add" -> { return onWorld(playing, () -> new Belongings(playing).add(parts[0], number(parts, 1))); }
            case "fill" -> {
                return onWorld(playing, () -> new Belongings(playing).fill(parts[0], number(parts, 100)));
            }
            case "discard" -> {
                int most = number(parts, Integer.MAX_VALUE);
                return onWorld(playing, () -> new Belongings(playing).remove(parts[0], most));
            }
            case "time-saves" -> { return timeSaves(playing, Integer.parseInt(argument)); }
            default -> throw new IllegalArgumentException("no step " + step);
        }
        return "";
    }

    private static int number(String[] parts, int otherwise) {
        return parts.length > 1 ? Integer.parseInt(parts[1]) : otherwise;
    }

    private static String awaitTold(Client client, String encoded) {
        String wanted = URLDecoder.decode(encoded, UTF_8);
        List<String> others = new ArrayList<>();
        return await(others, () -> {
            for (String message; (message = client.told.poll()) != null; others.add(message)) {
                if (message.contains(wanted)) {
                    return message;
                }
            }
            return null;
        });
    }

    /** Waits while the player is between worlds. */
    private static Object onWorld(Connection player, Supplier<Object> task) {
        return await("the player is in no world", () -> {
            World world = player.world;
            if (player.closed.isDone()) {
                throw new IllegalStateException("the player has left");
            }
            Object[] result = {null};
            if (world != null) {
                world.run(() -> result[0] = player.world == world ? task.get() : null).join();
            }
            return result[0];
        });
    }

    private static <T> T await(Object instead, Supplier<T> look) {
        for (long started = System.nanoTime(); System.nanoTime() - started < PATIENCE; Server.sleep(1)) {
            T found = look.get();
            if (found != null) {
                return found;
            }
        }
        throw new IllegalStateException("waited in vain: " + instead);
    }

    private static String timeSaves(Connection player, int rounds) {
        long[] plugin = new long[rounds], disk = new long[rounds];
        for (int round = 0; round < rounds; round++) {
            plugin[round] = time(player, holder -> Server.saveUnnoted(player.uuid, holder));
            disk[round] = time(player, holder -> DiskStorage.saveAside(player.uuid, holder));
        }
        Arrays.sort(plugin);
        Arrays.sort(disk);
        return plugin[rounds / 2] + " " + disk[rounds / 2];
    }

    private static long time(Connection player, Function<Holder<EntityStore>, CompletableFuture<?>> save) {
        CompletableFuture<?> nanos = (CompletableFuture<?>) onWorld(player, () -> {
            long started = System.nanoTime();
            CompletableFuture<?> stored = save.apply(player.holder());
            long took = System.nanoTime() - started;
            return stored.thenApply(done -> took);
        });
        return (long) nanos.join();
    }
}
