package standin;

import com.hypixel.hytale.component.Holder;
import com.hypixel.hytale.server.core.event.events.player.PlayerConnectEvent;
import com.hypixel.hytale.server.core.event.events.player.PlayerDisconnectEvent;
import com.hypixel.hytale.server.core.event.events.player.PlayerSetupConnectEvent;
import com.hypixel.hytale.server.core.event.events.player.PlayerSetupDisconnectEvent;
import com.hypixel.hytale.server.core.universe.PlayerRef;
import com.hypixel.hytale.server.core.universe.Universe;
import com.hypixel.hytale.server.core.universe.world.storage.EntityStore;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** One client, from the setup event to its removal, with the game's order and the game's threads. */
public final class Connection {
    /** How long the game waits for a world to remove a player, before it unlists them anyway. */
    private static final long REMOVAL_SECONDS = 5;
    /** From a kick to the moment when the network thread sees the connection closed. */
    private static final long CLOSING_MILLIS = 2;

    public final UUID uuid;
    /** What the client was told, once the connection has closed. */
    final CompletableFuture<String> closed = new CompletableFuture<>();
    /** Completes once the network thread has dealt with the closed connection. */
    final CompletableFuture<Void> forgotten = new CompletableFuture<>();
    /** A login goes on when its load is done and the client's streams are open. */
    final CompletableFuture<Void> streamsOpen = new CompletableFuture<>();
    /** Holds up the network thread's part of a disconnect, as another plugin's slow listener does. */
    volatile CompletableFuture<Void> mayClose = CompletableFuture.completedFuture(null);
    CompletableFuture<Holder<EntityStore>> loading;
    CompletableFuture<Void> entered;
    volatile Map<String, String> components;
    /** Null while the player logs in, changes worlds or leaves. */
    volatile World world;
    volatile boolean changed;
    private volatile PlayerRef ref;

    Connection(UUID uuid) {
        this.uuid = uuid;
    }

    public com.hypixel.hytale.server.core.universe.world.World world() {
        return world;
    }

    /** The setup event comes first. Only then does a second login kick the first, if that is from the same machine. */
    void setUp(boolean sameMachine) {
        PlayerSetupConnectEvent event = new PlayerSetupConnectEvent();
        Arrival arrival = event;
        arrival.connection = this;
        Server.fire(event);
        PlayerRef first = Universe.get().getPlayer(uuid);
        World firstsWorld = first == null ? null : first.connection.world;
        if (arrival.cancelled) {
            kick(arrival.reason);
        } else if (first != null && !sameMachine) {
            kick("You are already logged in");
        } else if (firstsWorld != null) {
            firstsWorld.run(() -> first.connection.kick("You have logged in again")).join();
            // The rest of a client's setup usually takes longer than this.
            if (!first.connection.mayClose.isDone()) {
                return;
            }
            first.connection.forgotten.join();
        }
    }

    /** The rest of the login runs on whichever thread completes the load. */
    void load() {
        loading = Universe.get().getPlayerStorage().load(uuid);
        entered = streamsOpen.thenCombine(loading, (open, holder) -> holder).thenCompose(this::enter);
        entered = entered.whenComplete((done, failure) -> {
            if (failure != null) {
                kick("Something went wrong");
            }
        });
    }

    private CompletableFuture<Void> enter(Holder<EntityStore> holder) {
        PlayerRef player = new PlayerRef(this);
        holder.putComponent(PlayerRef.getComponentType(), player);
        components = holder.saved;
        ref = player;
        if (Server.listed().putIfAbsent(uuid, player) != null) {
            kick("Another connection is joining");
            return forgotten;
        }
        PlayerConnectEvent event = new PlayerConnectEvent();
        event.player = player;
        event.holder = holder;
        Server.fire(event);
        if (closed.isDone()) {
            Server.listed().remove(uuid, player);
            return forgotten;
        }
        return joinWorld(Server.worldOf(components));
    }

    /** Arriving saves nothing. A client that drops before the world's task has run leaves a ghost. */
    CompletableFuture<Void> joinWorld(World target) {
        Server.setWorld(components, target);
        return target.run(() -> {
            target.entities.add(this);
            world = target;
            changed = true;
        });
    }

    /** On the world's thread. The reference is null while other plugins hear of it, and only then comes the save. */
    void leaveWorld() {
        World left = world;
        if (left != null) {
            world = null;
            left.entities.remove(this);
            Server.sleep(Server.slowPluginMillis);
            if (left.savesPlayers) {
                save();
            }
        }
    }

    /** Each save has a new holder, which shares the live components and names this connection. */
    void save() {
        Holder<EntityStore> holder = new Holder<>(components);
        holder.putComponent(PlayerRef.getComponentType(), ref);
        Server.save(uuid, holder);
    }

    /** A disconnect by the server removes the player twice: on this thread, and again when the connection closes. */
    public void kick(String reason) {
        close(reason, CLOSING_MILLIS);
        if (ref != null) {
            remove();
        }
    }

    void quit() {
        close("no", 0);
    }

    private void close(String reason, long afterMillis) {
        boolean inSetup = ref == null;
        if (closed.complete(reason)) {
            Server.NETWORK.execute(() -> {
                Server.sleep(afterMillis);
                mayClose.join();
                if (inSetup) {
                    PlayerSetupDisconnectEvent event = new PlayerSetupDisconnectEvent();
                    event.uuid = uuid;
                    Server.fire(event);
                    forgotten.complete(null);
                } else {
                    remove().thenRun(() -> forgotten.complete(null));
                }
            });
        }
    }

    private CompletableFuture<?> remove() {
        PlayerDisconnectEvent event = new PlayerDisconnectEvent();
        event.player = ref;
        Server.fire(event);
        World present = world;
        CompletableFuture<Void> removed = CompletableFuture.completedFuture(null);
        if (present != null && present.isThisThread()) {
            leaveWorld();
        } else if (present != null) {
            removed = present.run(this::leaveWorld).completeOnTimeout(null, REMOVAL_SECONDS, TimeUnit.SECONDS);
        }
        // By UUID alone, so this can unlist another connection of the same player.
        return removed.thenRun(() -> Server.listed().remove(uuid));
    }
}
