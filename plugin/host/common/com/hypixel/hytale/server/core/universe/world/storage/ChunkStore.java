package com.hypixel.hytale.server.core.universe.world.storage;

import com.hypixel.hytale.component.Ref;
import com.hypixel.hytale.component.Store;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import standin.Server;

public record ChunkStore(standin.World world) {
    public CompletableFuture<Ref<ChunkStore>> getChunkSectionReferenceAsync(int x, int y, int z) {
        long millis = Server.slowChunksMillis;
        Executor loader = millis == 0 ? world : CompletableFuture.delayedExecutor(millis, TimeUnit.MILLISECONDS, world);
        return CompletableFuture.supplyAsync(
            () -> new Ref<>(new Store<>(this, world), Objects.checkIndex(y, 10)), loader);
    }
}
