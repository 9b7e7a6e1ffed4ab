package com.hypixel.hytale.server.core.universe.world.spawn;

import com.hypixel.hytale.math.vector.Transform;
import com.hypixel.hytale.server.core.universe.world.World;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

public interface ISpawnProvider {
    CompletableFuture<Transform> getSpawnPointAsync(World world, UUID player);
}
