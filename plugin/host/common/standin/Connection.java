package standin;

import com.hypixel.hytale.component.Holder;
import com.hypixel.hytale.server.core.event.events.player.PlayerConnectEvent;
import com.hypixel.hytale.server.core.event.events.player.PlayerDisconnectEvent;
import com.hypixel.hytale.server.core.event.events.player.PlayerSetupConnectEvent;
import com.hypixel.hytale.server.core.event.events.player.PlayerSetupDisconnectEvent;
import com.hypixel.hytale.server.core.universe.PlayerRef;
import com.hypixel.hytale.server.core.universe.Universe;
import com.hypixel.hytale.server.core.universe.world.storage.EntityStore;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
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
    public volatile Map<String, String> components;
    /** Null while the player logs in, changes worlds or leaves. */
    volatile World world;
    public volatile boolean changed, ready, dead;
    public volatile Instant lastDamage = Instant.MIN;
    public volatile PlayerRef ref;
    public volatile String name;
    /** The messages that no step has read yet. */
    public final Queue<String> told;
    final byte[] referralData;
    private volatile long answersAt = System.nanoTime();
    final Client client;
    volatile Place firstPlace;
    /** The notes that no save holds yet, each after a space. Only the player's world's thread uses it. */
    private String unsavedNotes = "";

    Connection(Client client) {
        this.client = client;
        uuid = client.uuid;
        told = client.told;
        referralData = client.brings;
    }

    public World world() {
        return world;
    }

    public Place place() {
        return Place.in(components);
    }

    /** It neither saves nor disconnects: the client does the rest. */
    public void refer(String where) {
        client.referral = where;
        client.announce("referred " + where);
        if (client.followsReferrals) {
            quit();
        }
    }

    /** Whether the client has yet to answer a teleport within its world. */
    public boolean owesAnswer() {
        return answersAt - System.nanoTime() > 0;
    }

    /** A teleport by the server. A change of worlds forgets the unanswered ones, so their answer is taken for wrong. */
    public void obey(World target, Place place) {
        boolean staysInWorld = target == null || target == world, wasOwed = owesAnswer();
        teleport(target, place);
        if (staysInWorld) {
            answersAt = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(client.answerMillis);
        } else if (wasOwed) {
            Server.NETWORK.execute(() -> kick("incorrectTeleportId"));
        }
    }

    /** On the world's thread. Another world is entered once the client has answered, and without the pitch. */
    public void teleport(World target, Place place) {
        if (target == null || target == world) {
            place.writeTo(components);
            changed = true;
            return;
        }
        leaveWorld();
        place.ofBody().writeTo(components);
        Server.NETWORK.execute(() -> {
            Server.sleep(client.answerMillis);
            if (!closed.isDone()) {
                Server.setWorld(components, target);
                target.execute(() -> addTo(target));
            }
        });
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
        if (client.name != null) {
            Json.set(components, "Nameplate.Text", '"' + client.name + '"');
        }
        name = Objects.toString(Json.get(components, "Nameplate.Text"), "Player_" + uuid.toString().substring(28))
            .replace("\"", "");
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
        if (!components.containsKey("Transform")) {
            Server.spawn.writeTo(components);
        }
        Belongings.provide(components);
        if (firstPlace == null) {
            firstPlace = place();
        }
        return target.run(() -> addTo(target));
    }

    private void addTo(World target) {
        target.entities.add(this);
        ready = client.getsReady;
        world = target;
        changed = true;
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

    /** One block along Z, on the world's thread. A ghost has nobody to move it. */
    void walk() {
        if (!closed.isDone()) {
            Place now = place();
            teleport(null, new Place(now.x(), now.y(), now.z() + 1, now.pitch(), now.yaw(), now.roll()));
        }
    }

    /** On the world's thread. */
    void note(String word) {
        String notes = Objects.toString(Json.get(components, "Deeds.Notes"), "").replace("\"", "");
        Json.set(components, "Deeds.Notes", '"' + notes + word + " \"");
        unsavedNotes += " " + word;
        changed = true;
    }

    CompletableFuture<?> save() {
        CompletableFuture<?> stored = Server.save(uuid, holder());
        if (!client.wantsNews()) {
            return stored;
        }
        String news = "stored " + place().position() + unsavedNotes;
        unsavedNotes = "";
        return stored.thenRun(() -> client.announce(news));
    }

    /** Each save has a new holder, which shares the live components and names this connection. */
    public Holder<EntityStore> holder() {
        Holder<EntityStore> holder = new Holder<>(components);
        holder.putComponent(PlayerRef.getComponentType(), ref);
        return holder;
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
            client.announce("closed");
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
