package standin;

import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** What goes on with no step for it, once a test has asked for it, and the view of all players at once. */
final class Crowd {
    private static final long STEP_MILLIS = 200;

    private Crowd() {}

    /** Everybody walks, and each world makes its timed saves. Neither brings a tick forward. */
    static void keepBusy(long saveEveryMillis) {
        ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(Server::daemon);
        for (World world : Server.WORLDS.values()) {
            Runnable walk = () -> world.entities.forEach(Connection::walk);
            timer.scheduleAtFixedRate(() -> world.execute(walk), 0, STEP_MILLIS, TimeUnit.MILLISECONDS);
            timer.scheduleAtFixedRate(
                () -> world.execute(world::saveChanged), saveEveryMillis, saveEveryMillis, TimeUnit.MILLISECONDS);
        }
    }

    /** The clients that are connected and in a world. */
    static String playing() {
        List<Connection> entities = Server.WORLDS.values().stream().flatMap(it -> it.entities.stream()).toList();
        return entities.stream().filter(it -> !it.closed.isDone()).map(it -> it.client.id)
            .collect(Collectors.joining(" "));
    }
}
