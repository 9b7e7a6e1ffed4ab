package wayhold.plugin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.hypixel.hytale.server.core.universe.PlayerRef;
import com.hypixel.hytale.server.core.universe.Universe;
import com.hypixel.hytale.server.core.universe.world.World;
import java.net.URLDecoder;
import java.util.Iterator;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;

/** One line from the gateway. It is performed on a thread of its own, which waits for worlds and saves. */
final class Action {
    private static final long READY_SECONDS = 5, RETRY_MILLIS = 10;

    /** Ends an action with its message as the answer. */
    static final class Refused extends Exception {
        private static final long serialVersionUID = 1;

        Refused(String answer) {
            super(answer, null, false, false);
        }
    }

    /** Runs on the thread of the player's world. Null means "not yet". */
    interface Task<T> {
        T run(LivePlayer player) throws Exception;
    }

    final Iterator<String> words;
    final String verb, id, player;
    /** Null unless this server has the session that the action names. */
    final Visit visit;
    /** The answer, from the moment when the action has had its effect. Whatever fails after that, it stands. */
    volatile String outcome;

    Action(String line, Visits visits) {
        words = Stream.of(line.split(" ", -1)).map(word -> URLDecoder.decode(word, UTF_8)).iterator();
        verb = words.next();
        id = words.next();
        player = words.next();
        String fence = words.next();
        Visit found = player.isEmpty() ? null : visits.of(UUID.fromString(player));
        visit = found != null && found.session != null && found.session.fence.equals(fence) ? found : null;
    }

    double nextNumber() {
        return Double.parseDouble(words.next());
    }

    World nextWorld() throws Refused {
        String name = words.next();
        World world = Universe.get().getWorld(name);
        if (world == null) {
            throw new Refused(Reports.line("failed", "this server has no world " + name));
        }
        return world;
    }

    PlayerRef connection() throws Refused {
        PlayerRef connection = visit == null ? null : visit.connection;
        if (connection == null || !visit.isPlaying()) {
            throw new Refused("gone");
        }
        return connection;
    }

    <T> T whenReady(Task<T> task) throws Exception {
        return onWorld(READY_SECONDS, live -> live.isReady() ? task.run(live) : null);
    }

    /** Repeats the task until it gives a result. Once this has thrown, the task will not run. */
    <T> T onWorld(long seconds, Task<T> task) throws Exception {
        long deadline = System.nanoTime() + SECONDS.toNanos(seconds);
        for (; deadline - System.nanoTime() > 0; MILLISECONDS.sleep(RETRY_MILLIS)) {
            World world = Game.worldOf(connection());
            T result = world == null ? null : attempt(world, deadline, task);
            if (result != null) {
                return result;
            }
        }
        throw new Refused("away");
    }

    private <T> T attempt(World world, long deadline, Task<T> task) throws Exception {
        // Either the world starts the task, or this thread gives it up, and never both.
        AtomicBoolean claimed = new AtomicBoolean();
        FutureTask<T> attempt = new FutureTask<>(() -> {
            LivePlayer live = claimed.getAndSet(true) ? null : LivePlayer.in(world, visit);
            return live == null ? null : task.run(live);
        });
        world.execute(attempt);
        try {
            try {
                return attempt.get(deadline - System.nanoTime(), NANOSECONDS);
            } catch (TimeoutException stalled) {
                return claimed.getAndSet(true) ? attempt.get() : null;
            }
        } catch (ExecutionException failure) {
            throw Game.causeOf(failure);
        }
    }
}
