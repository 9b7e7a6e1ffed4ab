package wayhold.plugin;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/** Does the requests about each player one at a time, in the game's order, off the game's threads. */
final class Lanes {
    /** Stores one state, and returns when that is settled. */
    interface Writer {
        void write(String text) throws IOException;
    }

    /** The saves from one source. While one is on its way, only the newest of the others is kept. */
    static final class Outbox {
        private String waiting;
        private CompletableFuture<Void> stored;
    }

    /** A plugin may load every player at once. More requests than this about offline players wait their turn. */
    private static final int OFFLINE_THREADS = 8;

    /** For visits, which never wait for each other, and for the game's continuations, which hold up no lane. */
    final Executor threads = Executors.newCachedThreadPool(Lanes::daemon);
    final Executor offline = Executors.newFixedThreadPool(OFFLINE_THREADS, Lanes::daemon);
    private final Map<UUID, CompletableFuture<?>> last = new HashMap<>();
    private final Map<UUID, Unsaved.State> unsaved = new HashMap<>();

    static Thread daemon(Runnable task) {
        Thread thread = new Thread(task, "Wayhold");
        thread.setDaemon(true);
        return thread;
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

    /** The result comes when this state, or a newer one, is stored. */
    synchronized CompletableFuture<Void> save(UUID player, Executor where, Outbox outbox, String text, Writer writer) {
        if (outbox.waiting == null) {
            outbox.stored = run(player, where, () -> {
                writer.write(take(outbox));
                return null;
            });
        }
        outbox.waiting = text;
        return outbox.stored.copy();
    }

    /** Notes a player's newest state, for {@link #unsaved}, until their lane is empty. */
    synchronized void remember(UUID player, Unsaved.State state) {
        if (last.containsKey(player)) {
            unsaved.put(player, state);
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
    synchronized Map<UUID, Unsaved.State> unsaved() {
        return Map.copyOf(unsaved);
    }

    private synchronized String take(Outbox outbox) {
        String text = outbox.waiting;
        outbox.waiting = null;
        return text;
    }

    private synchronized void forget(UUID player, CompletableFuture<?> done) {
        if (last.remove(player, done)) {
            unsaved.remove(player);
            notifyAll();
        }
    }
}
