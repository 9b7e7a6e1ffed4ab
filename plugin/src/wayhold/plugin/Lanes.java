package wayhold.plugin;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.logging.Level;

/** Does the requests about each player one at a time, in the game's order, off the game's threads. */
final class Lanes {
    /** Changes something in storage, and returns when that is settled. */
    interface Writer {
        void write() throws IOException;
    }

    /** The saves from one source. While one is on its way, only the newest of the others is kept. */
    static final class Outbox {
        private Writer waiting;
        private CompletableFuture<Void> stored;
    }

    /** A plugin may load every player at once. More requests than this about offline players wait their turn. */
    private static final int OFFLINE_THREADS = 8;

    /** For visits, which never wait for each other, and for the game's continuations, which hold up no lane. */
    final Executor threads = Executors.newCachedThreadPool(Lanes::daemon);
    final Executor offline = Executors.newFixedThreadPool(OFFLINE_THREADS, Lanes::daemon);
    private final Map<UUID, CompletableFuture<?>> last = new HashMap<>();
    private final Map<UUID, Snapshot> unsaved = new HashMap<>();

    static Thread daemon(Runnable task) {
        Thread thread = new Thread(task, "Wayhold");
        thread.setDaemon(true);
        return thread;
    }

    /** Repeats a task, with a pause between its runs, whatever it throws. */
    static void every(ScheduledExecutorService timer, long millis, Runnable task) {
        timer.scheduleWithFixedDelay(() -> {
            try {
                task.run();
            } catch (RuntimeException | Error error) {
                StoragePlugin.LOG.log(Level.SEVERE, "Wayhold's background work failed, and goes on", error);
            }
        }, 0, millis, TimeUnit.MILLISECONDS);
    }

    synchronized <T> CompletableFuture<T> run(UUID player, Executor where, Callable<T> request) {
        CompletableFuture<T> result = new CompletableFuture<>();
        CompletableFuture<?> before = last.getOrDefault(player, CompletableFuture.completedFuture(null));
        CompletableFuture<?> done = before.thenRunAsync(() -> {
            try {
                T value = request.call();
                threads.execute(() -> result.complete(value));
            } catch (Exception | Error failure) {
                // The game looks at the failure of no save.
                Object cause = failure instanceof IOException ? failure.getMessage() : failure;
                StoragePlugin.LOG.warning(player + ": " + cause);
                threads.execute(() -> result.completeExceptionally(failure));
            }
        }, where);
        last.put(player, done);
        done.thenRun(() -> forget(player, done));
        return result;
    }

    CompletableFuture<Void> write(UUID player, Executor where, Writer writer) {
        return run(player, where, () -> {
            writer.write();
            return null;
        });
    }

    /** The result comes when this state, or a newer one, is stored. */
    synchronized CompletableFuture<Void> save(UUID player, Executor where, Outbox outbox, Writer writer) {
        if (outbox.waiting == null) {
            outbox.stored = write(player, where, () -> take(outbox).write());
        }
        outbox.waiting = writer;
        return outbox.stored.copy();
    }

    /** Notes a player's newest state, for {@link #unsaved}, until their lane is empty. */
    synchronized void remember(UUID player, Snapshot snapshot) {
        if (last.containsKey(player)) {
            unsaved.put(player, snapshot);
        }
    }

    synchronized boolean awaitIdle(long seconds) {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(seconds);
        while (!last.isEmpty() && deadline - System.nanoTime() > 0) {
            try {
                TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
            } catch (InterruptedException ignored) {
                // Saves outrank whoever is impatient.
            }
        }
        return last.isEmpty();
    }

    /** The newest state of each player who has one that is not stored yet. */
    synchronized Map<UUID, Snapshot> unsaved() {
        return Map.copyOf(unsaved);
    }

    private synchronized Writer take(Outbox outbox) {
        Writer writer = outbox.waiting;
        outbox.waiting = null;
        return writer;
    }

    private synchronized void forget(UUID player, CompletableFuture<?> done) {
        if (last.remove(player, done)) {
            unsaved.remove(player);
            notifyAll();
        }
    }
}
